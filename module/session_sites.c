// SPDX-License-Identifier: GPL-2.0
#include "attach.h"
#include "compat/kprobes.h"
#include "health.h"
#include "keeper.h"
#include "record.h"
#include "request.h"
#include "route.h"
#include "session_sites.h"

#define SITE_FLAGS (LBRCAP_SITE_RETURN | LBRCAP_SITE_OPTIONAL | LBRCAP_SITE_INT | LBRCAP_SITE_LONG)

#define MAX_POOL_MEMORY (128 << 20) /* for the instances of one session's kretprobes */

static int choose_maxactive(struct session *session, const struct nl_request *request,
			    unsigned int returns, struct refusal *why)
{
	u32 limit = LBRCAP_MAX_INSTANCES;

	if (KERNEL_POOLS_INSTANCES_PER_CPU)
		limit = min_t(u32, limit, MAX_POOL_MEMORY / sizeof(void *) / num_possible_cpus());
	session->maxactive = request_u32(request, LBRCAP_A_MAXACTIVE,
					 min(DEFAULT_MAXACTIVE, limit / max(returns, 1U)));
	if ((u64)session->maxactive * returns > limit)
		return refuse(why, LIMIT, -E2BIG,
			      "%u return probes with %u calls each pass the limit of %u calls",
			      returns, session->maxactive, limit);
	return 0;
}

int session_init_sites(struct session *session, const struct nl_request *request,
		       struct refusal *why)
{
	const struct nlattr *attr = NULL;
	unsigned int i, returns = 0;
	struct lbrcap_site spec;

	for (i = 0; i < session->nr_sites; i++) {
		attr = request_next_site(request, attr, &spec);
		if (spec.flags & ~SITE_FLAGS ||
		    (spec.flags & LBRCAP_SITE_INT && spec.flags & LBRCAP_SITE_LONG) ||
		    (session->flags & LBRCAP_F_ERRORS && !(spec.flags & LBRCAP_SITE_RETURN))) {
			why->site = i;
			return refuse(why, MALFORMED, -EINVAL, "the site's flags %#x don't fit",
				      spec.flags);
		}
		session->sites[i] = (struct session_site){
			.tap = { .hit = record_hit, .guarded = session->rate },
			.session = session,
			.index = i,
			.flags = spec.flags,
		};
		returns += spec.flags & LBRCAP_SITE_RETURN;
	}
	return choose_maxactive(session, request, returns, why);
}

/* Passes over an optional site, unless the fault is the whole session's. */
static int site_failed(struct session_site *site, int err, struct refusal *why)
{
	tap_close(&site->tap);
	site->state.reason = why->reason;
	why->site = site->index;
	if (!(site->flags & LBRCAP_SITE_OPTIONAL) || why->reason == LBRCAP_REASON_MALFORMED ||
	    why->reason == LBRCAP_REASON_LIMIT || why->reason == LBRCAP_REASON_LBR_BUSY ||
	    err == -ENOMEM)
		return err;
	return 0;
}

#define for_each_open_site(site, session)                                                    \
	for (site = (session)->sites; site < (session)->sites + (session)->nr_sites; site++) \
		if (site->tap.probe)

static int open_site(struct session_site *site, const struct lbrcap_site *spec,
		     const struct probe_wish *wish, struct refusal *why)
{
	struct site place;

	if (site->tap.probe)
		return route_prepare(site->tap.probe, wish, why);
	return site_init(&place, spec, wish->route, why) ?: tap_open(&site->tap, &place, wish, why);
}

/* May be called again, under another filter. */
static int open_sites(struct session *session, const struct nl_request *request,
		      const struct probe_wish *wish, struct refusal *why)
{
	const struct nlattr *attr = NULL;
	struct session_site *site;
	struct lbrcap_site spec;
	int err, last_err = 0;

	for (site = session->sites; site < session->sites + session->nr_sites; site++) {
		if (attach_pause(why))
			return -EINTR;
		attr = request_next_site(request, attr, &spec);
		if (site->state.reason || site->tap.ended)
			continue;
		err = open_site(site, &spec, wish, why);
		if (err && site_failed(site, last_err = err, why))
			return err;
	}
	for (site = session->sites; site < session->sites + session->nr_sites; site++) {
		if (attach_pause(why))
			return -EINTR;
		err = site->tap.probe ? tap_settle(&site->tap, why) : 0;
		if (err && site_failed(site, last_err = err, why))
			return err;
	}
	/* Those that ended while the lock was yielded. */
	for (site = session->sites; site < session->sites + session->nr_sites; site++) {
		if (site->tap.ended && !site->state.reason &&
		    site_failed(site, last_err = tap_refuse_ended(&site->tap, why), why))
			return last_err;
	}
	for_each_open_site(site, session) {
		why->site = -1;
		return 0;
	}
	return last_err;
}

static u32 narrowed(u32 filter)
{
	return (filter & BRANCH_LEVELS) | PERF_SAMPLE_BRANCH_COND;
}

/* Whether "any" leaves under half of the LBR at a required site, or at half of them all. */
static bool any_leaves_little(struct session *session)
{
	unsigned int open = 0, poor = 0;
	struct session_site *site;

	for_each_open_site(site, session)
		if (!site_takes_kprobes(&site->tap.probe->site))
			return false; /* it would lose its breakpoint */
	for_each_open_site(site, session) {
		open++;
		if (!route_leaves_little(site->tap.probe))
			continue;
		if (!(site->flags & LBRCAP_SITE_OPTIONAL))
			return true;
		poor++;
	}
	return 2 * poor >= open;
}

static int open_with_filter(struct session *session, u32 filter, const struct nl_request *request,
			    const struct probe_wish *wish, struct refusal *why)
{
	int err = keeper_get(filter, why);

	session->branch = err ? 0 : filter;
	return err ?: open_sites(session, request, wish, why);
}

/* Sites keep their probes, except for breakpoints, which "auto" has only with "any". */
static int narrow(struct session *session, const struct nl_request *request,
		  const struct probe_wish *wish, struct refusal *why)
{
	struct session_site *site;

	for_each_open_site(site, session)
		if (site->tap.probe->route->id == LBRCAP_ROUTE_BREAKPOINT)
			tap_close(&site->tap);
	keeper_put();
	return open_with_filter(session, narrowed(session->branch), request, wish, why);
}

/* Whether to narrow is known only once the sites have their routes. */
static int open_with_history(struct session *session, const struct nl_request *request,
			     const struct probe_wish *wish, struct refusal *why)
{
	bool may_narrow, joins_narrowed;
	u32 filter;
	int err;

	err = keeper_parse_filter(request_u32(request, LBRCAP_A_BRANCH, BRANCH_DEFAULT), &filter,
				  why);
	if (err)
		return err;
	may_narrow = session->flags & LBRCAP_F_MAY_NARROW && !filter_is_narrow(filter);
	joins_narrowed = may_narrow && keeper_filter == narrowed(filter);

	err = open_with_filter(session, joins_narrowed ? keeper_filter : filter, request, wish,
			       why);
	if (err || !may_narrow)
		return err;
	if (joins_narrowed)
		return any_leaves_little(session) ? 0 : keeper_refuse_filter(why);
	if (any_leaves_little(session) && !keeper_is_shared())
		return narrow(session, request, wish, why);
	return 0;
}

static int attach(struct session *session, const struct nl_request *request, struct refusal *why)
{
	const struct probe_wish wish = {
		.route = request_u32(request, LBRCAP_A_ROUTE, LBRCAP_ROUTE_AUTO),
		.maxactive = session->maxactive,
		.needs_maxactive = request->attrs[LBRCAP_A_MAXACTIVE],
		.needs_args = session->flags & LBRCAP_F_ARGS,
		.needs_history = !(session->flags & LBRCAP_F_NO_LBR),
	};
	struct session_site *site;
	int err;

	err = wish.needs_history ? open_with_history(session, request, &wish, why) :
				   open_sites(session, request, &wish, why);
	if (err)
		return err;
	if (wish.needs_history)
		session->depth =
			min_t(u32, request_u32(request, LBRCAP_A_DEPTH, U32_MAX), lbr.about.depth);
	session->record_size = record_size(session);

	for_each_open_site(site, session) {
		site->state.route = site->tap.probe->route->id;
		site->state.wasted = route_wasted(site->tap.probe, session->branch);
		tap_start(&site->tap);
	}
	return 0;
}

static void detach(struct session *session)
{
	struct session_site *site;

	for_each_open_site(site, session)
		tap_close(&site->tap);
	probes_reap();
	if (session->branch)
		keeper_put();
	session->branch = 0;
}

int session_attach(struct session *session, const struct nl_request *request, struct refusal *why)
{
	int err = attach_begin(why);

	if (err)
		return err;
	err = attach(session, request, why);
	if (err)
		detach(session);
	attach_end();
	return err;
}

void session_detach(struct session *session)
{
	probes_lock();
	health_check(); /* or the totals would look whole */
	detach(session);
	probes_unlock();
}
