// SPDX-License-Identifier: GPL-2.0
#include "capture/cpu.h"
#include "probe/health.h"
#include "probe/site.h"
#include "probe/switches.h"
#include "route/choose.h"
#include "route/selftest.h"
#include "trigger/trigger.h"

/* No trigger is worth a debug register, or its own measurement, to save so few entries. */
#define NEGLIGIBLE_WASTE 2

struct known {
	struct measurement measurement;
	bool valid;
	unsigned long stale_in; /* the attach_count at which it was tried in vain */
};

/* Triggers are measured when first wanted: each measurement takes a few grace periods. */
typedef struct known known_table[__LBRCAP_ROUTE_MAX][__LBRCAP_AT_MAX];
static known_table without_lbr, with_any, with_narrow;
static u32 narrow_filter;

/* A way to probe a site. The site may have moved to another instruction that does as well. */
struct candidate {
	const struct trigger_ops *trigger;
	struct site site;
	unsigned int wasted;
	bool untried;
};

/* Before a self-test: drops what was learned under another narrow filter than the one in use. */
static void follow_branch_filter(void)
{
	if (!branch_filter || !branch_filter_is_narrow(branch_filter) ||
	    branch_filter == narrow_filter)
		return;
	narrow_filter = branch_filter;
	memset(with_narrow, 0, sizeof(with_narrow));
	/* No hit reads a history under the new filter yet. */
	overhead.nr_functions = 0;
	overhead.trap_fills_lbr = false;
}

static enum lbrcap_at stand_in(const struct trigger_ops *trigger, const struct site *site)
{
	return trigger->stand_in ? trigger->stand_in(site) : site->at;
}

static struct known *known(const struct trigger_ops *trigger, const struct site *site, u32 filter)
{
	known_table *table = &without_lbr;

	if (filter)
		table = branch_filter_is_narrow(filter) ? &with_narrow : &with_any;
	return &(*table)[trigger->route][stand_in(trigger, site)];
}

/* A trigger that keeps no history still gives hits, arguments and stacks, each with a flag. */
static int check_verdict(const struct lbrcap_selftest *result, const char *name,
			 struct refusal *why)
{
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
		if (result->flags == LBRCAP_HIT_CUT)
			return refuse(why, NO_ROUTE, -EOPNOTSUPP,
				      "a %s probe on the self-test repeated its newest entry",
				      name);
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

static int route_measure(const struct trigger_ops *trigger, const struct site *site,
			 const struct probe_config *config, const struct measurement **measurement,
			 struct refusal *why)
{
	struct known *entry = known(trigger, site, config->needs_history ? branch_filter : 0);
	const struct lbrcap_selftest *result = &entry->measurement.result;
	int err;

	follow_branch_filter();
	*measurement = &entry->measurement;
	if (entry->valid || entry->stale_in == attach_count || trigger->needs_no_test)
		return 0;
	err = selftest_measure(trigger->tested_as ?: trigger, stand_in(trigger, site),
			       config->needs_history, &entry->measurement, why);
	if (err)
		return err;

	/* On AMD another event may overwrite the filter for a while. "any" has nothing to learn. */
	if (result->flags == LBRCAP_HIT_STALE && !branch_filter_is_narrow(branch_filter) &&
	    !lbr_filter_is_arbitrated()) {
		entry->stale_in = attach_count;
		return 0;
	}
	err = check_verdict(result, trigger->name, why);
	entry->valid = !err;
	return err;
}

int route_prepare(struct probe *probe, const struct probe_config *config, struct refusal *why)
{
	const struct measurement *measurement;
	int err = route_measure(probe->trigger, &probe->site, config, &measurement, why);

	if (err)
		return err;
	WRITE_ONCE(probe->trap_cycles, measurement->trap_cycles);
	if (config->needs_history)
		WRITE_ONCE(probe->fills_lbr, measurement->result.flags == LBRCAP_HIT_EXHAUSTED);
	return 0;
}

unsigned int route_wasted(const struct probe *probe, u32 filter)
{
	const struct known *entry = known(probe->trigger, &probe->site, filter);

	return entry->valid ? entry->measurement.result.wasted : 0;
}

/* The self-test's kprobe may have become a jump. No trap's way in fits into half of an LBR. */
bool route_leaves_little(const struct probe *probe)
{
	/* Only on AMD can it be unmeasured, and there a return uses up the whole LBR. */
	if (!known(probe->trigger, &probe->site, BRANCH_DEFAULT)->valid)
		return probe->is_stepped || probe->site.at == LBRCAP_AT_RETURN;
	return probe->is_stepped || 2 * route_wasted(probe, BRANCH_DEFAULT) > lbr.about.depth;
}

int route_test(enum lbrcap_route route, enum lbrcap_at at, struct lbrcap_selftest *results,
	       struct refusal *why)
{
	const struct trigger_ops *trigger = trigger_for(route, at, why);

	follow_branch_filter();
	return IS_ERR(trigger) ? PTR_ERR(trigger) : selftest_every_cpu(trigger, at, results, why);
}

static int weigh(struct candidate *candidate, const struct probe_config *config,
		 struct refusal *why)
{
	const struct trigger_ops *trigger = candidate->trigger;
	const struct measurement *measurement;
	int err = trigger->admit(&candidate->site, config, why);

	if (!err)
		err = route_measure(trigger, &candidate->site, config, &measurement, why);
	if (err)
		return err;
	/* Unless it stops the LBR, it is only a slower trap. But a watch has no other way. */
	if (trigger->in_debug_exception && config->needs_history && !overhead.debug_stops_lbr &&
	    site_is_code(&candidate->site) &&
	    (config->route == LBRCAP_ROUTE_AUTO ||
	     measurement->result.flags & LBRCAP_HIT_EXHAUSTED))
		return refuse(
			why, NO_ROUTE, -EOPNOTSUPP,
			"a %s keeps no history here, since a debug exception doesn't stop the LBR",
			trigger->name);
	candidate->wasted = measurement->result.wasted;
	return 0;
}

/* In the order of preference among equals. Returns their number, or an error. */
static int list_candidates(struct candidate *list, const struct site *site,
			   const struct probe_config *config, struct refusal *why)
{
	static struct site places[TRIGGER_MAX_OFFERS];
	const struct trigger_ops *trigger;
	unsigned int i, j, nr_places, nr = 0;

	if (config->route != LBRCAP_ROUTE_AUTO) {
		*list = (struct candidate){ trigger_for(config->route, site->at, why), *site };
		return IS_ERR(list->trigger) ? PTR_ERR(list->trigger) : 1;
	}
	for (i = 0; i < ARRAY_SIZE(triggers); i++) {
		trigger = triggers[i];
		if (!trigger || !(trigger->kinds & BIT(site->at)))
			continue;
		places[0] = *site;
		nr_places = trigger->offer ? trigger->offer(site, config, places) : 1;
		for (j = 0; j < nr_places; j++)
			list[nr++] = (struct candidate){ trigger, places[j] };
	}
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
static struct probe *route_attach(const struct site *site, const struct probe_config *config,
				  struct refusal *why)
{
	static struct candidate list[TRIGGERS_MAX * TRIGGER_MAX_OFFERS];
	int nr = list_candidates(list, site, config, why), weighed = 0;
	struct probe *probe = ERR_PTR(nr);
	struct candidate *best;

	while ((best = least_wasteful(list, weighed)) || weighed < nr) {
		if (weighed < nr && (!best || best->wasted > NEGLIGIBLE_WASTE)) {
			probe = ERR_PTR(weigh(&list[weighed], config, why));
			list[weighed++].untried = !probe;
			continue;
		}
		best->untried = false;
		probe = probe_attach(best->trigger, &best->site, config, why);
		if (!IS_ERR(probe)) {
			route_prepare(probe, config, why); /* can't fail: it was weighed */
			break;
		}
	}
	return probe;
}

/* Two probes on one site would waste each other's entries, so any that will do is shared. */
static struct probe *route_get_probe(const struct site *site, const struct probe_config *config,
				     struct refusal *why)
{
	struct probe *probe;

	list_for_each_entry(probe, &probes, node)
		if (site_equal(&probe->site, site) &&
		    (config->route == LBRCAP_ROUTE_AUTO ||
		     config->route == probe->trigger->route) &&
		    (!probe->trigger->suits || probe->trigger->suits(probe, config)))
			return ERR_PTR(route_prepare(probe, config, why)) ?: probe;

	if (nr_probes >= LBRCAP_MAX_PROBES)
		return ERR_PTR(refuse(why, LIMIT, -EMFILE,
				      "lbrcap already has its limit of %d probes",
				      LBRCAP_MAX_PROBES));
	return route_attach(site, config, why);
}

int route_open_tap(struct tap *tap, const struct site *site, const struct probe_config *config,
		   struct refusal *why)
{
	struct probe *probe = route_get_probe(site, config, why);

	if (IS_ERR(probe))
		return PTR_ERR(probe);
	tap_open(tap, probe);
	health_wake();
	return 0;
}

int route_settle_tap(struct tap *tap, const struct probe_config *config, struct refusal *why)
{
	int err = tap_settle(tap, why);
	struct site site;

	if (!err || !switches_found_ftrace_off())
		return err;
	site = tap->probe->site;
	tap_close(tap);
	return route_open_tap(tap, &site, config, why) ?: tap_settle(tap, why);
}
