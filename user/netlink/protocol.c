// SPDX-License-Identifier: GPL-2.0
#include "base/say.h"
#include "netlink/protocol.h"

/* Leaves out what is empty, or 0. */
static void put_array(struct nl_msg *request, enum lbrcap_attr type, const void *data, size_t size)
{
	if (size && nla_put(request, type, (int)size, data))
		die("the request is too large\n  give fewer sites or errors, or a shorter --where");
}

static void put_u32(struct nl_msg *request, enum lbrcap_attr type, u32 value)
{
	put_array(request, type, &value, value ? sizeof(value) : 0);
}

static void put_errnos(struct nl_msg *request, const struct filter *filter)
{
	AUTO_FREE VECTOR(u16) wanted = { 0 };

	for (u16 error = 1; filter->errnos.len && error <= LBRCAP_MAX_ERRNO; error++)
		if (filter_passes_error(filter, error))
			*vector_add(&wanted) = error;
	put_array(request, LBRCAP_A_ERRNOS, wanted.at, wanted.len * sizeof(u16));
}

struct nl_msg *protocol_start(struct module_socket *sock, const struct session_config *config,
			      const struct filter *filter, u32 ancestor)
{
	struct nl_msg *request = socket_request(sock, LBRCAP_CMD_START);

	put_u32(request, LBRCAP_A_FLAGS, config->flags);
	put_u32(request, LBRCAP_A_BRANCH,
		config->flags & LBRCAP_F_NO_LBR ? 0 : config->branch_filter);
	put_u32(request, LBRCAP_A_ROUTE, config->route);
	put_u32(request, LBRCAP_A_DEPTH, config->depth);
	put_u32(request, LBRCAP_A_BUFFER, config->buffer);
	put_u32(request, LBRCAP_A_MAXACTIVE, config->maxactive);
	put_u32(request, LBRCAP_A_MAX_STEPS, config->max_steps);
	put_u32(request, LBRCAP_A_ANCESTOR, ancestor);
	put_array(request, LBRCAP_A_RATE, &config->rate, config->has_rate ? sizeof(u32) : 0);
	put_array(request, LBRCAP_A_COUNT, &config->count, config->count ? sizeof(u64) : 0);
	put_array(request, LBRCAP_A_DURATION, &config->duration_ns,
		  config->duration_ns ? sizeof(u64) : 0);
	put_array(request, LBRCAP_A_SLOWER, &config->slower_ns,
		  config->slower_ns ? sizeof(u64) : 0);
	put_array(request, LBRCAP_A_PIDS, filter->pids.at, filter->pids.len * sizeof(u32));
	put_array(request, LBRCAP_A_TIDS, filter->tids.at, filter->tids.len * sizeof(u32));
	put_array(request, LBRCAP_A_COMM, filter->comm,
		  *filter->comm ? strlen(filter->comm) + 1 : 0);
	put_array(request, LBRCAP_A_CPUS, filter->cpus, filter->cpus_size);
	put_errnos(request, filter);
	return request;
}

void protocol_add_site(struct nl_msg *request, const struct site *site, struct lbrcap_site place,
		       u32 strings)
{
	const struct fetch_list *condition = &site->condition;
	const char *tracepoint = site->at == AT_TRACEPOINT ? site_tracepoint(site) : NULL;
	struct nlattr *nest = NULL;

	if (strings || condition->ops.len || !site_is_code(site))
		nest = nla_nest_start(request, LBRCAP_A_SITE_NEST);
	put_array(request, LBRCAP_A_SITE, &place, sizeof(place));
	put_u32(request, LBRCAP_A_STRINGS, strings);
	put_u32(request, LBRCAP_A_WATCH_SIZE, site->watch_size);
	put_array(request, LBRCAP_A_TRACEPOINT, tracepoint,
		  tracepoint ? strlen(tracepoint) + 1 : 0);
	put_array(request, LBRCAP_A_WHERE, condition->ops.at,
		  condition->ops.len * sizeof(struct lbrcap_op));
	put_array(request, LBRCAP_A_WHERE_TEXT, condition->text.data, condition->text.len);
	if (!site_is_code(site)) /* --attach is for functions */
		put_array(request, LBRCAP_A_ROUTE, &(u32){ LBRCAP_ROUTE_AUTO }, sizeof(u32));
	if (nest)
		nla_nest_end(request, nest);
}

bool protocol_hits(const char *records, size_t size, struct trace *trace, event_fn *emit,
		   void *sink)
{
	struct hit hit;

	for (size_t at = 0; at < size; at += hit.head.size) {
		if (!hit_decode(&hit, trace, records + at, size - at))
			return false;
		emit(sink, &(struct event){ EVENT_HIT, .hit = &hit });
	}
	return true;
}

/* Each loss says at which offset among the hits it belongs. */
static bool take_hits(const struct message *message, struct trace *trace, event_fn *emit,
		      void *sink)
{
	struct nlattr *attr = message->attrs[LBRCAP_A_HITS];
	const char *hits = attr ? nla_data(attr) : "";
	size_t size = attr ? nla_len(attr) : 0, at = 0;
	struct lbrcap_loss loss;

	for (size_t i = 0; message_copy(message, LBRCAP_A_LOSSES, i, &loss, sizeof(loss)); i++) {
		struct loss lost = { loss.time_ns, loss.count, loss.cpu };

		if (loss.offset < at || loss.offset > size ||
		    !protocol_hits(hits + at, loss.offset - at, trace, emit, sink))
			return false;
		emit(sink, &(struct event){ EVENT_LOSS, .loss = &lost });
		at = loss.offset;
	}
	return protocol_hits(hits + at, size - at, trace, emit, sink);
}

static bool take_totals(struct trace *trace, const struct message *message)
{
	for (size_t i = 0; i < trace->sites.len; i++)
		message_copy(message, LBRCAP_A_SITE_TOTALS, i, &trace->sites.at[i].totals,
			     sizeof(struct lbrcap_site_totals));
	message_copy(message, LBRCAP_A_STEP_TOTALS, 0, &trace->stepped, sizeof(trace->stepped));
	message_copy(message, LBRCAP_A_BAD_POINTERS, 0, &trace->bad_pointers, sizeof(u64));
	return message_copy(message, LBRCAP_A_TOTALS, 0, &trace->totals, sizeof(trace->totals));
}

bool protocol_events(const struct message *message, struct trace *trace, event_fn *emit, void *sink)
{
	if (message->cmd == LBRCAP_MSG_DETACHED) {
		struct detach detach = { .site = message_u32(message, LBRCAP_A_INDEX),
					 .reason = message_u32(message, LBRCAP_A_REASON),
					 .text = message_string(message, LBRCAP_A_TEXT) };

		message_copy(message, LBRCAP_A_TIME, 0, &detach.time_ns, sizeof(detach.time_ns));
		if (detach.site >= trace->sites.len)
			return false;
		emit(sink, &(struct event){ EVENT_DETACH, .detach = &detach });
	}
	if (message->cmd == LBRCAP_MSG_PATH && message->attrs[LBRCAP_A_STEPS]) {
		struct nlattr *steps = message->attrs[LBRCAP_A_STEPS];
		struct path_part part = { message_u32(message, LBRCAP_A_INDEX), nla_data(steps),
					  nla_len(steps) };

		emit(sink, &(struct event){ EVENT_PATH, .part = &part });
	}
	if (message->cmd == LBRCAP_MSG_HITS)
		return take_hits(message, trace, emit, sink);
	return message->cmd != LBRCAP_MSG_END || take_totals(trace, message);
}
