// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "base/io.h"
#include "base/say.h"
#include "cmd/refusal.h"
#include "cmd/session.h"
#include "model/names.h"
#include "sites/resolve.h"

#define FEW_ENTRIES 4

static u32 flags_for(const struct options *options)
{
	bool may_narrow = options->query.route == LBRCAP_ROUTE_AUTO && !options->has_branch &&
			  !options->no_lbr;

	return (options->args ? LBRCAP_F_ARGS : 0) | (options->stack ? LBRCAP_F_STACK : 0) |
	       (options->no_lbr ? LBRCAP_F_NO_LBR : 0) |
	       (options->filter.errors ? LBRCAP_F_ERRORS : 0) |
	       (may_narrow ? LBRCAP_F_MAY_NARROW : 0);
}

/* Leaves out what is empty, or 0. */
static void put_array(struct nl_msg *request, enum lbrcap_attr type, const void *data, size_t size)
{
	if (size && nla_put(request, type, (int)size, data))
		die("the request is too large\n  give fewer sites or errors");
}

static void put_u32(struct nl_msg *request, enum lbrcap_attr type, u32 value)
{
	put_array(request, type, &value, value ? sizeof(value) : 0);
}

static struct nl_msg *build_request(struct link *link, struct report *report, u32 ancestor)
{
	struct nl_msg *request = link_request(link, LBRCAP_CMD_START);
	const struct options *options = report->options;
	const struct trace *trace = &report->trace;

	for (size_t i = 0; i < trace->sites.len; i++) {
		struct lbrcap_site site = site_request(&trace->sites.at[i], trace, &report->kernel,
						       options->query.route);

		put_array(request, LBRCAP_A_SITE, &site, sizeof(site));
	}
	put_u32(request, LBRCAP_A_FLAGS, trace->flags);
	put_u32(request, LBRCAP_A_BRANCH, options->no_lbr ? 0 : options->branch);
	put_u32(request, LBRCAP_A_ROUTE, options->query.route);
	put_u32(request, LBRCAP_A_DEPTH, options->depth);
	put_u32(request, LBRCAP_A_BUFFER, options->buffer);
	put_u32(request, LBRCAP_A_MAXACTIVE, options->maxactive);
	put_u32(request, LBRCAP_A_ANCESTOR, ancestor);
	put_array(request, LBRCAP_A_RATE, &options->rate, options->has_rate ? sizeof(u32) : 0);
	put_array(request, LBRCAP_A_COUNT, &options->count, options->count ? sizeof(u64) : 0);
	put_array(request, LBRCAP_A_DURATION, &options->duration_ns,
		  options->duration_ns ? sizeof(u64) : 0);
	put_array(request, LBRCAP_A_PIDS, options->filter.pids.at,
		  options->filter.pids.len * sizeof(u32));
	put_array(request, LBRCAP_A_TIDS, options->filter.tids.at,
		  options->filter.tids.len * sizeof(u32));
	put_array(request, LBRCAP_A_COMM, options->filter.comm,
		  *options->filter.comm ? strlen(options->filter.comm) + 1 : 0);
	put_array(request, LBRCAP_A_CPUS, options->filter.cpus, options->filter.cpus_size);
	put_array(request, LBRCAP_A_ERRNOS, options->filter.errnos.at,
		  options->filter.errnos.len * sizeof(u16));
	return request;
}

/* "name", or "name at caller+0x24". To be freed. */
static char *site_title(struct report *report, const struct site *site)
{
	if (site->at == AT_INLINE || strchr(site->probe, ':'))
		return xprintf("%s at %s", site->probe,
			       places_get(&report->places, site->addr)->label);
	return xstrdup(site->probe);
}

/* Says what the module said, about one site if it names one. */
static void say_refusal(struct report *report, const struct message *message, int error,
			const char *verb)
{
	char *text = refusal_explain(message, error);
	u32 index = message_u32(message, LBRCAP_A_INDEX);

	if (message->attrs[LBRCAP_A_INDEX] && index < report->trace.sites.len) {
		char *title = site_title(report, &report->trace.sites.at[index]);

		say("%s %s: %s", verb, title, text);
		free(title);
	} else {
		say("%s", text);
	}
	free(text);
}

/* Returns the most entries that a site wastes. */
static unsigned int take_states(struct report *report, const struct message *reply)
{
	size_t skipped[__LBRCAP_REASON_MAX] = { 0 };
	unsigned int wasted = 0;

	for (size_t i = 0; i < report->trace.sites.len; i++) {
		struct site *site = &report->trace.sites.at[i];
		struct lbrcap_site_state state = { 0 };

		message_copy(reply, LBRCAP_A_SITE_STATES, i, &state, sizeof(state));
		site->route = state.route;
		site->is_refused = state.reason != LBRCAP_REASON_NONE;
		if (!site->is_refused) {
			wasted = MAX(wasted, state.wasted);
		} else if (site->is_from_glob) {
			skipped[state.reason < ARRAY_SIZE(skipped) ? state.reason : 0]++;
		} else {
			char *title = site_title(report, site);

			say("skipping %s: %s", title, reason_text(state.reason));
			free(title);
		}
	}
	for (unsigned int reason = 0; reason < ARRAY_SIZE(skipped); reason++)
		if (skipped[reason])
			say("skipping %zu function%s that can't be probed: %s", skipped[reason],
			    plural(skipped[reason]), reason_text(reason));
	return wasted;
}

void session_announce(const struct report *report)
{
	const struct trace *trace = &report->trace;
	const struct options *options = report->options;
	struct buf line = { 0 };
	unsigned int routes = 0;
	size_t count = 0;

	for (size_t i = 0; i < trace->sites.len; i++) {
		if (!trace->sites.at[i].is_refused) {
			routes |= 1U << trace->sites.at[i].route % 32;
			count++;
		}
	}
	buf_str(&line, options->query.at_return ? "the return of " : "");
	buf_str(&line, options->query.specs.at[0].text);
	if (options->query.specs.len > 1)
		buf_printf(&line, " and %zu more", options->query.specs.len - 1);
	if (count > 1)
		buf_printf(&line, " at %zu sites", count);
	for (unsigned int route = 0, shown = 0; route < __LBRCAP_ROUTE_MAX; route++)
		if (routes & 1U << route)
			buf_printf(&line, "%s%s", shown++ ? " and " : " by ", route_name(route));
	if (trace->lbr.kind)
		buf_printf(&line, ", with a %u-entry LBR", trace->lbr.depth);
	if (!options->command && !options->count && !options->duration_ns)
		buf_str(&line, "; Ctrl-C ends it");
	say("tracing %s", buf_string(&line));
	buf_free(&line);
}

bool session_start(struct link *link, struct report *report, u32 ancestor)
{
	const struct options *options = report->options;
	struct trace *trace = &report->trace;
	struct message reply;
	unsigned int wasted;
	int error;

	trace->flags = flags_for(options);
	trace->boot_time_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	error = link_call(link, build_request(link, report, ancestor), &reply);
	if (link->is_cancelled) {
		if (!error)
			link_abandon(link);
		return false;
	}
	if (error) {
		say_refusal(report, &reply, error, "can't probe");
		exit(EXIT_FAILURE);
	}
	link_set_queue(link, message_u32(&reply, LBRCAP_A_BUFFER));
	message_copy(&reply, LBRCAP_A_LBR, 0, &trace->lbr, sizeof(trace->lbr));
	trace->branch = message_u32(&reply, LBRCAP_A_BRANCH);
	wasted = take_states(report, &reply);

	if (trace->lbr.kind && (options->branch & ~trace->branch & BRANCH_ANY))
		say("recording only conditional branches (--branch cond): with 'any', the way to the probe would use most of the LBR");
	if (trace->lbr.kind && wasted + FEW_ENTRIES >= trace->lbr.depth)
		say("the way to the probe uses %u of the LBR's %u entries, which leaves %s\n"
		    "  try --branch cond, or another --attach",
		    MIN(wasted, trace->lbr.depth), trace->lbr.depth,
		    wasted < trace->lbr.depth ? "little" : "nothing");
	return true;
}

static bool take_totals(struct trace *trace, const struct message *message)
{
	for (size_t i = 0; i < trace->sites.len; i++)
		message_copy(message, LBRCAP_A_SITE_TOTALS, i, &trace->sites.at[i].totals,
			     sizeof(struct lbrcap_site_totals));
	return message_copy(message, LBRCAP_A_TOTALS, 0, &trace->totals, sizeof(trace->totals));
}

static bool take_hits(struct report *report, const struct message *message)
{
	struct nlattr *attr = message->attrs[LBRCAP_A_HITS];
	const char *hits = attr ? nla_data(attr) : "";
	size_t size = attr ? nla_len(attr) : 0, at = 0;
	struct lbrcap_loss loss;

	for (size_t i = 0; message_copy(message, LBRCAP_A_LOSSES, i, &loss, sizeof(loss)); i++) {
		if (loss.offset < at || loss.offset > size ||
		    !report_hits(report, hits + at, loss.offset - at))
			return false;
		report_loss(report, &(struct loss){ loss.time_ns, loss.count, loss.cpu });
		at = loss.offset;
	}
	return report_hits(report, hits + at, size - at);
}

static bool take_detach(struct report *report, const struct message *message)
{
	struct detach detach = { .site = message_u32(message, LBRCAP_A_INDEX),
				 .reason = message_u32(message, LBRCAP_A_REASON),
				 .text = message_string(message, LBRCAP_A_TEXT) };

	message_copy(message, LBRCAP_A_TIME, 0, &detach.time_ns, sizeof(detach.time_ns));
	if (!report_detach(report, &detach))
		return false;
	report_flush(report);
	say_refusal(report, message, 0, "detached");
	return true;
}

bool session_take(struct report *report, const struct message *message)
{
	switch (message->cmd) {
	case LBRCAP_MSG_HITS:
		return take_hits(report, message);
	case LBRCAP_MSG_DETACHED:
		return take_detach(report, message);
	case LBRCAP_MSG_END:
		return take_totals(&report->trace, message);
	default:
		return true;
	}
}
