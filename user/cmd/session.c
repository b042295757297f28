// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "base/io.h"
#include "base/say.h"
#include "cmd/refusal.h"
#include "cmd/session.h"
#include "model/names.h"
#include "model/syscalls.h"

#define FEW_ENTRIES 4

/* "name", or "name at caller+0x24". To be freed. */
static char *site_title(struct pipeline *pipeline, const struct site *site)
{
	if (site->at == AT_INLINE || (site_is_code(site) && strchr(site->probe, ':')))
		return xprintf("%s at %s", site->probe,
			       locations_get(&pipeline->locs, site->addr)->label);
	return xstrdup(site->probe);
}

/* Says what the module said, about one site if it names one. */
static void say_refusal(struct pipeline *pipeline, const struct message *message, int error,
			const char *verb)
{
	u32 index = message_u32(message, LBRCAP_A_INDEX);
	const struct site *site =
		message->attrs[LBRCAP_A_INDEX] && index < pipeline->trace.sites.len ?
			&pipeline->trace.sites.at[index] :
			NULL;
	AUTO_FREE char *text = site && site_is_watch(site) ? refusal_explain_watch(message, error) :
							     refusal_explain(message, error);

	if (site) {
		AUTO_FREE char *title = site_title(pipeline, site);

		say("%s %s: %s", verb, title, text);
	} else {
		say("%s", text);
	}
}

/* Returns the most entries that a site wastes. */
static unsigned int take_states(struct pipeline *pipeline, const struct message *reply)
{
	size_t skipped[__LBRCAP_REASON_MAX] = { 0 };
	unsigned int wasted = 0;

	for (size_t i = 0; i < pipeline->trace.sites.len; i++) {
		struct site *site = &pipeline->trace.sites.at[i];
		struct lbrcap_site_state state = { 0 };

		message_copy(reply, LBRCAP_A_SITE_STATES, i, &state, sizeof(state));
		site->trigger = state.route;
		site->is_refused = state.reason != LBRCAP_REASON_NONE;
		if (!site->is_refused) {
			wasted = MAX(wasted, state.wasted);
		} else if (site->is_from_glob) {
			skipped[state.reason < ARRAY_SIZE(skipped) ? state.reason : 0]++;
		} else {
			AUTO_FREE char *title = site_title(pipeline, site);

			say("skipping %s: %s", title, reason_text(state.reason));
		}
	}
	for (unsigned int reason = 0; reason < ARRAY_SIZE(skipped); reason++)
		if (skipped[reason])
			say("skipping %zu %s%s that can't be probed: %s", skipped[reason],
			    reason == LBRCAP_REASON_NO_TRACEPOINT ? "event" : "function",
			    plural(skipped[reason]), reason_text(reason));
	return wasted;
}

static void add_subject(struct buf *line, const struct site_query *query)
{
	size_t count = query->specs.len + query->syscalls.len + query->tracepoints.len +
		       query->watches.len + query->wants_warnings;

	buf_str(line, query->at_return ? "the return of " : "");
	if (query->specs.len || query->syscalls.len)
		buf_str(line, query->specs.len ? query->specs.at[0].text : query->syscalls.at[0]);
	else if (query->tracepoints.len || query->watches.len)
		buf_str(line, query->tracepoints.len ? query->tracepoints.at[0] :
						       query->watches.at[0].text);
	else
		buf_str(line, count ? "each WARN" : "each system call");
	if (count > 1)
		buf_printf(line, " and %zu more", count - 1);
}

static u32 strings_of(const struct site *site, enum lbrcap_route route)
{
	u32 strings =
		site->is_syscall && route == LBRCAP_ROUTE_STEP ? syscall_strings(site->probe) : 0;

	for (size_t i = 0; i < site->params.len; i++)
		strings |= (site->params.at[i].form == FORM_STRING) << i;
	return strings;
}

void session_announce(const struct pipeline *pipeline)
{
	const struct trace *trace = &pipeline->trace;
	const struct options *options = pipeline->options;
	AUTO_FREE struct buf line = { 0 };
	unsigned int triggers = 0;
	size_t count = 0;

	vector_for_each(site, &trace->sites) {
		if (!site->is_refused) {
			triggers |= 1U << site->trigger % 32;
			count++;
		}
	}
	add_subject(&line, &options->query);
	if (count > 1)
		buf_printf(&line, " at %zu sites", count);
	for (unsigned int i = 0, shown = 0; i < __LBRCAP_ROUTE_MAX; i++)
		if (triggers & 1U << i)
			buf_printf(&line, "%s%s", shown++ ? " and " : " by ", trigger_name(i));
	if (trace->lbr.kind)
		buf_printf(&line, ", with a %u-entry LBR", trace->lbr.depth);
	if (!options->command && !options->session.count && !options->session.duration_ns)
		buf_str(&line, "; Ctrl-C ends it");
	vector_for_each(site, &trace->sites)
		if (site_is_watch(site))
			buf_printf(&line, "\n  %s is the %u byte%s at %#llx", site->probe,
				   site->watch_size, plural(site->watch_size), site->addr);
	say("tracing %s", buf_string(&line));
}

static void say_scope(const char *since, enum lbrcap_scope scope, const char *remedy)
{
	say("%sthe LBR is on for %s, which slows every context switch there%s", since,
	    scope == LBRCAP_SCOPE_CPUS ? "the CPUs of --cpu" : "the whole machine", remedy);
}

static struct nl_msg *make_request(struct module_socket *sock, struct pipeline *pipeline,
				   u32 ancestor, u64 waited_ns)
{
	const struct options *options = pipeline->options;
	struct session_config config = options->session;
	struct nl_msg *request;

	if (config.duration_ns)
		config.duration_ns -= MIN(waited_ns, config.duration_ns - 1);
	request = protocol_start(sock, &config, &options->filter, ancestor);
	vector_for_each(site, &pipeline->trace.sites)
		protocol_add_site(request, site,
				  site_request(site, &pipeline->trace, &pipeline->kernel,
					       options->query.route),
				  strings_of(site, options->query.route));
	return request;
}

/* Hits have the host's clock, which a time namespace shifts ours from. */
static void take_clock(struct pipeline *pipeline, const struct message *reply, u64 asked_ns)
{
	u64 wall_ns = clock_ns(CLOCK_REALTIME), now_ns = clock_ns(CLOCK_MONOTONIC);
	u64 host_ns = now_ns;

	message_copy(reply, LBRCAP_A_TIME, 0, &host_ns, sizeof(host_ns));
	pipeline->attached_ns = host_ns;
	pipeline->trace.boot_time_ns =
		wall_ns - (host_ns < asked_ns || host_ns > now_ns ? host_ns : now_ns);
}

static void take_host_ids(struct trace *trace, const struct message *reply,
			  const struct filter *filter)
{
	AUTO_FREE struct buf pairs = { 0 };
	struct host_id id;

	trace->is_in_pid_namespace = reply->attrs[LBRCAP_A_HOST_IDS];
	for (size_t i = 0; i < filter->pids.len + filter->tids.len &&
			   message_copy(reply, LBRCAP_A_HOST_IDS, i, &id.host, sizeof(id.host));
	     i++) {
		id.own = i < filter->pids.len ? filter->pids.at[i] :
						filter->tids.at[i - filter->pids.len];
		*vector_add(&trace->host_ids) = id;
		buf_printf(&pairs, "%s %u is %u", i ? "," : ":", id.own, id.host);
	}
	if (trace->is_in_pid_namespace)
		say("this is a PID namespace, and hits have the host's numbers%s",
		    buf_string(&pairs));
}

static const char *remedy_for_waste(const struct pipeline *pipeline)
{
	if (pipeline->options->query.watches.len)
		return "--stack still shows how a watch was reached";
	if (pipeline->trace.branch_filter & BRANCH_COND)
		return "try another --attach";
	return "try --branch cond, or another --attach";
}

bool session_start(struct module_socket *sock, struct pipeline *pipeline, u32 ancestor,
		   u64 waited_ns)
{
	const struct options *options = pipeline->options;
	struct trace *trace = &pipeline->trace;
	struct nl_msg *request = make_request(sock, pipeline, ancestor, waited_ns);
	bool names_tasks = ancestor || options->filter.pids.len || options->filter.tids.len;
	u64 asked_ns = clock_ns(CLOCK_MONOTONIC);
	struct message reply;
	unsigned int wasted;
	int error;

	trace->flags = options->session.flags;
	error = socket_call(sock, request, &reply);
	if (sock->is_cancelled) {
		if (!error)
			socket_abandon(sock);
		return false;
	}
	if (error) {
		say_refusal(pipeline, &reply, error, "can't probe");
		exit(EXIT_FAILURE);
	}
	take_clock(pipeline, &reply, asked_ns);
	take_host_ids(trace, &reply, &options->filter);
	socket_set_queue(sock, message_u32(&reply, LBRCAP_A_BUFFER));
	message_copy(&reply, LBRCAP_A_LBR, 0, &trace->lbr, sizeof(trace->lbr));
	trace->branch_filter = message_u32(&reply, LBRCAP_A_BRANCH);
	wasted = take_states(pipeline, &reply);
	if (trace_is_stepped(trace))
		trace->branch_filter = BRANCH_ANY | BRANCH_KERNEL;

	if (trace->lbr.kind && message_u32(&reply, LBRCAP_A_SCOPE) == LBRCAP_SCOPE_MACHINE)
		say_scope("", LBRCAP_SCOPE_MACHINE,
			  names_tasks ? "" : "; --pid, --cpu or -- COMMAND confines it");
	if (trace->lbr.kind &&
	    (options->session.branch_filter & ~trace->branch_filter & BRANCH_ANY))
		say("recording only conditional branches (--branch cond): with 'any', the way to the probe would use most of the LBR");
	if (trace->lbr.kind && wasted + FEW_ENTRIES >= trace->lbr.depth)
		say("the way to the probe uses %u of the LBR's %u entries, which leaves %s\n"
		    "  %s",
		    MIN(wasted, trace->lbr.depth), trace->lbr.depth,
		    wasted < trace->lbr.depth ? "little" : "nothing", remedy_for_waste(pipeline));
	return true;
}

bool session_take(struct pipeline *pipeline, const struct message *message)
{
	if (!protocol_events(message, &pipeline->trace, pipeline_event, pipeline))
		return false;
	if (message->cmd == LBRCAP_MSG_WIDENED)
		say_scope(message_u32(message, LBRCAP_A_REASON) == LBRCAP_REASON_LBR_BUSY ?
				  "lbrcap has another user, so now " :
				  "a hit came where its task's LBR was off, so now ",
			  message_u32(message, LBRCAP_A_SCOPE), "");
	if (message->cmd == LBRCAP_MSG_END &&
	    message_u32(message, LBRCAP_A_REASON) == LBRCAP_REASON_NO_TASK) {
		pipeline_flush(pipeline);
		say("ending, since all that --%s names has exited",
		    pipeline->options->filter.pids.len ? "pid" : "tid");
	}
	if (message->cmd == LBRCAP_MSG_DETACHED &&
	    message_u32(message, LBRCAP_A_REASON) != LBRCAP_REASON_INIT_OVER) {
		pipeline_flush(pipeline);
		say_refusal(pipeline, message, 0, "detached");
	}
	return true;
}
