// SPDX-License-Identifier: GPL-2.0
#include "attach.h"
#include "keeper.h"
#include "path.h"
#include "route.h"
#include "selftest.h"

/* No route is worth a debug register, or its own measurement, to save so few entries. */
#define NEGLIGIBLE_WASTE 2

struct known {
	struct measurement measurement;
	bool valid;
	unsigned long stale_in; /* the attach_turn in which it was tried in vain */
};

/* Routes are measured when first wanted: each measurement takes a few grace periods. */
typedef struct known known_table[__LBRCAP_ROUTE_MAX][__LBRCAP_AT_MAX];
static known_table without_lbr, with_any, with_narrow;
static u32 narrow_filter;

/* A way to probe a site. The site may have moved to another instruction that does as well. */
struct candidate {
	enum lbrcap_route route;
	struct site site;
	unsigned int wasted;
	bool untried;
};

const struct route *route_for(enum lbrcap_route id, enum lbrcap_at at)
{
	if (id == LBRCAP_ROUTE_FTRACE)
		return IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS) ? &ftrace_route : NULL;
	if (id == LBRCAP_ROUTE_BREAKPOINT)
		return &breakpoint_route;
	return at == LBRCAP_AT_RETURN ? &kretprobe_route : &kprobe_route;
}

void route_follow_filter(void)
{
	if (!keeper_filter || !filter_is_narrow(keeper_filter) || keeper_filter == narrow_filter)
		return;
	narrow_filter = keeper_filter;
	memset(with_narrow, 0, sizeof(with_narrow));
	path_forget_functions();
}

/* The self-test's site that is most like this one. */
static enum lbrcap_at like(enum lbrcap_route route, const struct site *site)
{
	if (route == LBRCAP_ROUTE_BREAKPOINT)
		return LBRCAP_AT_OFFSET;
	if (route == LBRCAP_ROUTE_KPROBE && site->at == LBRCAP_AT_ENTRY &&
	    (!site->traceable || site_is_past_hook(site)))
		return LBRCAP_AT_OFFSET;
	return site->at;
}

static struct known *known(enum lbrcap_route route, const struct site *site, u32 filter)
{
	known_table *table = &without_lbr;

	if (filter)
		table = filter_is_narrow(filter) ? &with_narrow : &with_any;
	return &(*table)[route][like(route, site)];
}

/* A route that keeps nothing is still good for hits, arguments and stacks, with a flag on each. */
static int check(const struct lbrcap_selftest *result, enum lbrcap_route route, struct refusal *why)
{
	const char *name = route_for(route, LBRCAP_AT_ENTRY)->name;

	switch (result->verdict) {
	case LBRCAP_VERDICT_NO_HIT:
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "a %s probe on the self-test never fired",
			      name);
	case LBRCAP_VERDICT_WRONG:
		return refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "a %s probe on the self-test gave a wrong history", name);
	case LBRCAP_VERDICT_FLAGGED:
		if (result->flags == LBRCAP_HIT_EXHAUSTED)
			return 0;
		if (result->flags & LBRCAP_HIT_SHARED)
			return refuse(
				why, NO_ROUTE, -EOPNOTSUPP,
				"another tracer is on every function, and only the filter \"any\" can part its branches from the history");
		return refuse(
			why, LBR_BUSY, -EBUSY,
			"the LBR didn't record the self-test: another perf event is using it");
	default:
		return 0;
	}
}

static int measure(enum lbrcap_route route, const struct site *site, const struct probe_wish *wish,
		   const struct measurement **measurement, struct refusal *why)
{
	struct known *entry = known(route, site, wish->needs_history ? keeper_filter : 0);
	const struct lbrcap_selftest *result = &entry->measurement.result;
	int err;

	route_follow_filter();
	*measurement = &entry->measurement;
	if (entry->valid || entry->stale_in == attach_turn)
		return 0;
	err = selftest_measure(route, like(route, site), wish->needs_history, &entry->measurement,
			       why);
	if (err)
		return err;

	/* On AMD another event may overwrite the filter for a while. "any" has nothing to learn. */
	if (result->flags == LBRCAP_HIT_STALE && !filter_is_narrow(keeper_filter) &&
	    !lbr_filter_is_arbitrated()) {
		entry->stale_in = attach_turn;
		return 0;
	}
	err = check(result, route, why);
	entry->valid = !err;
	return err;
}

int route_prepare(struct probe *probe, const struct probe_wish *wish, struct refusal *why)
{
	const struct measurement *measurement;
	int err = measure(probe->route->id, &probe->site, wish, &measurement, why);

	if (!err)
		WRITE_ONCE(probe->trap_cycles, measurement->trap_cycles);
	return err;
}

unsigned int route_wasted(const struct probe *probe, u32 filter)
{
	const struct known *entry = known(probe->route->id, &probe->site, filter);

	return entry->valid ? entry->measurement.result.wasted : 0;
}

/* The self-test's kprobe may have become a jump. No trap's way in fits into half of an LBR. */
bool route_leaves_little(const struct probe *probe)
{
	return probe->is_stepped || 2 * route_wasted(probe, BRANCH_DEFAULT) > lbr.about.depth;
}

static int weigh(struct candidate *candidate, const struct probe_wish *wish, struct refusal *why)
{
	const struct measurement *measurement;
	const struct site *site = &candidate->site;
	int err;

	if (candidate->route == LBRCAP_ROUTE_KPROBE && !site_takes_kprobes(site))
		return site_refuse(site, site->kprobe_hazard, why);
	if (candidate->route == LBRCAP_ROUTE_BREAKPOINT && site->at == LBRCAP_AT_RETURN) {
		if (wish->needs_args)
			return refuse(why, NO_ROUTE, -EOPNOTSUPP,
				      "a breakpoint at a return can't see the arguments");
		if (!site->nr_exits)
			return refuse(why, NO_ROUTE, -EOPNOTSUPP,
				      "breakpoints can't catch every return of this function");
	}
	err = measure(candidate->route, site, wish, &measurement, why);
	if (err)
		return err;
	/* Unless a debug exception stops the LBR, a breakpoint is only a slower trap. */
	if (candidate->route == LBRCAP_ROUTE_BREAKPOINT && wish->needs_history &&
	    !path.debug_stops_lbr &&
	    (wish->route == LBRCAP_ROUTE_AUTO || measurement->result.flags & LBRCAP_HIT_EXHAUSTED))
		return refuse(
			why, NO_ROUTE, -EOPNOTSUPP,
			"a breakpoint keeps no history here, since a debug exception doesn't stop the LBR");
	candidate->wasted = measurement->result.wasted;
	return 0;
}

static struct probe *attach(const struct candidate *candidate, const struct probe_wish *wish,
			    struct refusal *why)
{
	struct probe *probe =
		probe_attach(&candidate->site, candidate->route, wish->maxactive, why);

	if (!IS_ERR(probe))
		route_prepare(probe, wish, why); /* can't fail: the candidate was weighed */
	return probe;
}

static bool is_worth_a_breakpoint(const struct site *site, const struct probe_wish *wish)
{
	bool is_last_resort = !site_takes_kprobes(site);

	/* Of a glob's hundreds of such sites, the first four would get one. */
	if (is_last_resort && site->is_optional)
		return false;
	/* Only "any" can tell whether someone else's debug exception had stopped the LBR before. */
	return wish->needs_history ? !filter_is_narrow(keeper_filter) : is_last_resort;
}

/* In the order of preference among equals. Returns their number, at most four. */
static unsigned int list_candidates(struct candidate *list, const struct site *site,
				    const struct probe_wish *wish)
{
	struct site moved = *site;
	unsigned int nr = 0;

	if (wish->route != LBRCAP_ROUTE_AUTO) {
		list[nr++] = (struct candidate){ wish->route, *site };
		return nr;
	}
	if (site->at == LBRCAP_AT_ENTRY && site->traceable)
		list[nr++] = (struct candidate){ LBRCAP_ROUTE_FTRACE, *site };
	if (is_worth_a_breakpoint(site, wish))
		list[nr++] = (struct candidate){ LBRCAP_ROUTE_BREAKPOINT, *site };
	if (wish->needs_history && site_step_past_hook(&moved))
		list[nr++] = (struct candidate){ LBRCAP_ROUTE_KPROBE, moved };
	list[nr++] = (struct candidate){ LBRCAP_ROUTE_KPROBE, *site };
	return nr;
}

static struct candidate *least_wasteful(struct candidate *list, unsigned int nr)
{
	struct candidate *best = NULL;

	for (; nr; nr--, list++)
		if (list->untried && (!best || list->wasted < best->wasted))
			best = list;
	return best;
}

/*
 * Weighs candidates only until one wastes next to nothing, and tries the best of those weighed.
 * A site that none reaches gets the last refusal.
 */
struct probe *route_attach(const struct site *site, const struct probe_wish *wish,
			   struct refusal *why)
{
	struct candidate list[4], *best;
	unsigned int nr = list_candidates(list, site, wish), weighed = 0;
	struct probe *probe = NULL;

	while ((best = least_wasteful(list, weighed)) || weighed < nr) {
		if (weighed < nr && (!best || best->wasted > NEGLIGIBLE_WASTE)) {
			probe = ERR_PTR(weigh(&list[weighed], wish, why));
			list[weighed++].untried = !probe;
			continue;
		}
		best->untried = false;
		probe = attach(best, wish, why);
		if (!IS_ERR(probe))
			break;
	}
	return probe;
}
