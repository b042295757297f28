// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/kprobes.h"
#include "netlink/scope.h"
#include "netlink/session.h"
#include "probe/guard.h"
#include "probe/health.h"
#include "probe/site.h"
#include "route/choose.h"

#define MAX_POOL_MEMORY (128 << 20) /* for the instances of one session's kretprobes */

#define for_each_open_site(site, session) \
	for_each_site(site, session)      \
		if (site->rec.tap.probe)

static int choose_maxactive(struct session *session, struct refusal *why)
{
	u32 limit = LBRCAP_MAX_INSTANCES, returns = 0;
	struct session_site *site;

	for_each_site(site, session)
		returns += site->rec.flags & LBRCAP_SITE_RETURN;
	if (KERNEL_POOLS_INSTANCES_PER_CPU)
		limit = min_t(u32, limit, MAX_POOL_MEMORY / sizeof(void *) / num_possible_cpus());
	session->maxactive =
		session->config->maxactive ?: min(DEFAULT_MAXACTIVE, limit / max(returns, 1U));
	if ((u64)session->maxactive * returns > limit)
		return refuse(why, LIMIT, -E2BIG,
			      "%u return probes with %u calls each pass the limit of %u calls",
			      returns, session->maxactive, limit);
	return 0;
}

/* Passes over an optional site, unless the fault is the whole session's. */
static int site_failed(struct session_site *site, int err, struct refusal *why)
{
	tap_close(&site->rec.tap);
	site->state.reason = why->reason;
	why->site = site->rec.index;
	if (!(site->rec.flags & LBRCAP_SITE_OPTIONAL) || why->reason == LBRCAP_REASON_MALFORMED ||
	    why->reason == LBRCAP_REASON_LIMIT || why->reason == LBRCAP_REASON_LBR_BUSY ||
	    err == -ENOMEM)
		return err;
	return 0;
}

static int find_site(struct site *site, const struct site_config *wanted, struct refusal *why)
{
	if (*wanted->tracepoint)
		return site_init_tracepoint(site, wanted->tracepoint, why);
	if (wanted->watch_size)
		return site_init_watch(site, &wanted->spec, wanted->watch_size, why);
	return site_init(site, &wanted->spec, wanted->route, why);
}

/* A system call's arguments are there at any time. */
static bool needs_entry(const struct session_config *config, const struct site_config *wanted)
{
	return config->slower || (!(wanted->spec.flags & LBRCAP_SITE_SYSCALL) &&
				  (config->flags & LBRCAP_F_ARGS || wanted->strings ||
				   where_uses(&wanted->where, LBRCAP_OP_ARGUMENT)));
}

static struct probe_config config_of(const struct session *session, const struct session_site *site)
{
	const struct site_config *wanted = &session->config->sites[site->rec.index];

	return (struct probe_config){
		.route = wanted->route,
		.maxactive = session->maxactive,
		.needs_maxactive = session->config->maxactive,
		.needs_args = needs_entry(session->config, wanted),
		.needs_history = session->branch,
		.names_tasks = filter_names_tasks(&session->config->filter),
		.has_other_sites = session->nr_sites > 1,
	};
}

static int open_site(struct session *session, struct session_site *site, struct refusal *why)
{
	const struct site_config *wanted = &session->config->sites[site->rec.index];
	const struct probe_config config = config_of(session, site);
	struct site place;

	if (site->rec.tap.probe)
		return route_prepare(site->rec.tap.probe, &config, why);
	if (site->rec.flags & LBRCAP_SITE_WARN)
		return warn_get(&site->warn, &site->rec.tap, config.needs_history, false, why);
	return find_site(&place, wanted, why) ?:
						route_open_tap(&site->rec.tap, &place, &config, why);
}

/* May be called again, under another filter. */
static int open_sites(struct session *session, struct refusal *why)
{
	struct session_site *site;
	int err, last_err = 0;

	for_each_site(site, session) {
		if (attach_pause(why))
			return -EINTR;
		if (site->state.reason || site->rec.tap.ended)
			continue;
		err = open_site(session, site, why);
		if (err && site_failed(site, last_err = err, why))
			return err;
		guard_wake();
	}
	for_each_site(site, session) {
		const struct probe_config config = config_of(session, site);

		if (attach_pause(why))
			return -EINTR;
		err = site->rec.tap.probe ? route_settle_tap(&site->rec.tap, &config, why) : 0;
		if (err && site_failed(site, last_err = err, why))
			return err;
	}
	/* Those that ended while the lock was yielded. */
	for_each_site(site, session) {
		if (site->rec.tap.ended && !site->state.reason &&
		    site_failed(site, last_err = tap_refuse_ended(&site->rec.tap, why), why))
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
		if (!site_takes_kprobes(&site->rec.tap.probe->site) || site->warn.has_probe)
			return false; /* it would lose its breakpoint, or gain nothing */
	for_each_open_site(site, session) {
		open++;
		if (!route_leaves_little(site->rec.tap.probe))
			continue;
		if (!(site->rec.flags & LBRCAP_SITE_OPTIONAL))
			return true;
		poor++;
	}
	return 2 * poor >= open;
}

static int open_with_filter(struct session *session, u32 filter, struct refusal *why)
{
	int err = keeper_get(&session->hold, filter, why);

	session->branch = err ? 0 : filter;
	return err ?: open_sites(session, why);
}

/* Sites keep their probes, except that "auto" uses debug exceptions only with "any". */
static int narrow_filter(struct session *session, struct refusal *why)
{
	struct session_site *site;

	for_each_open_site(site, session)
		if (site->rec.tap.probe->trigger->in_debug_exception)
			tap_close(&site->rec.tap);
	keeper_put(&session->hold);
	return open_with_filter(session, narrowed(session->branch), why);
}

/* Whether to narrow is known only once the sites have their routes. */
static int open_with_history(struct session *session, struct refusal *why)
{
	bool may_narrow, joins_narrowed;
	u32 filter;
	int err;

	err = keeper_parse_filter(session->config->branch, &filter, why);
	if (err)
		return err;
	may_narrow =
		session->config->flags & LBRCAP_F_MAY_NARROW && !branch_filter_is_narrow(filter);
	joins_narrowed = may_narrow && branch_filter == narrowed(filter);

	err = open_with_filter(session, joins_narrowed ? branch_filter : filter, why);
	if (err || !may_narrow)
		return err;
	if (joins_narrowed)
		return any_leaves_little(session) ? 0 : keeper_refuse_filter(why);
	if (any_leaves_little(session) && !keeper_is_shared() && keeper_can_narrow())
		return narrow_filter(session, why);
	return 0;
}

static int start_sites(struct session *session, struct refusal *why)
{
	bool has_lbr = !(session->config->flags & LBRCAP_F_NO_LBR);
	int err = has_lbr ? open_with_history(session, why) : open_sites(session, why);
	struct session_site *site;

	if (err)
		return err;
	if (has_lbr) {
		session->recorder.depth = min_t(u32, session->config->depth, lbr.about.depth);
		scope_confine(&session->hold, &session->config->filter);
	}
	for_each_open_site(site, session) {
		site->state.route = site->rec.tap.probe->trigger->route;
		site->state.wasted = route_wasted(site->rec.tap.probe, session->branch);
		if (session->config->slower)
			WRITE_ONCE(site->rec.tap.probe->is_timed, true);
		site->rec.tap.hold = has_lbr ? &session->hold : NULL;
		tap_start(&site->rec.tap);
	}
	return 0;
}

static void close_sites(struct session *session)
{
	struct session_site *site;

	for_each_site(site, session) {
		tap_close(&site->rec.tap);
		warn_put(&site->warn);
	}
	probes_reap();
	if (session->branch)
		keeper_put(&session->hold);
	session->branch = 0;
}

static int session_attach(struct session *session, struct refusal *why)
{
	int err = attach_begin(why);

	if (err)
		return err;
	map_memory_everywhere();
	err = start_sites(session, why);
	if (err)
		close_sites(session);
	attach_end();
	return err;
}

enum lbrcap_reason session_widen(struct session *session)
{
	struct hold *hold = &session->hold;

	if (smp_load_acquire(&hold->has_made_way)) {
		hold->has_made_way = false;
		return LBRCAP_REASON_LBR_BUSY;
	}
	if (!READ_ONCE(session->recorder.lacked_keeper) || !session->branch ||
	    READ_ONCE(hold->scope) != LBRCAP_SCOPE_TASKS)
		return LBRCAP_REASON_NONE;
	probes_lock();
	scope_widen(hold, &session->config->filter);
	hold->has_made_way = false;
	probes_unlock();
	return LBRCAP_REASON_NO_LBR;
}

void session_detach(struct session *session)
{
	probes_lock();
	health_check(); /* or the totals would look whole */
	close_sites(session);
	probes_unlock();
}

void session_config_free(struct session_config *config)
{
	unsigned int i;

	for (i = 0; i < config->nr_sites; i++) {
		kfree(config->sites[i].where.ops);
		kfree(config->sites[i].where.text);
	}
	filter_free(&config->filter);
	vfree(config);
}

static void session_init(struct session *session, struct session_config *config)
{
	unsigned int i;

	session->config = config;
	session->recorder = (struct recorder){
		.filter = &config->filter,
		.flags = config->flags,
		.rate = config->rate,
		.slower = config->slower,
		.counting = config->count,
		.count = ATOMIC64_INIT(config->count),
	};
	session->hold.is_guarded = config->rate;
	session->nr_sites = config->nr_sites;
	for (i = 0; i < session->nr_sites; i++) {
		bool steps = config->sites[i].route == LBRCAP_ROUTE_STEP;
		/* Stepping takes most of a task's time, and whoever names the task expects that. */
		bool is_guarded = config->rate && !(steps && filter_names_tasks(&config->filter));

		session->sites[i].rec = (struct recorder_tap){
			.tap = { .hit = record_hit, .order = record_order, .guarded = is_guarded },
			.recorder = &session->recorder,
			.index = i,
			.flags = config->sites[i].spec.flags,
			.strings = config->sites[i].strings,
			.where = &config->sites[i].where,
		};
		session->recorder.has_details |= record_has_details(&session->sites[i].rec);
		if (steps)
			session->recorder.order.max_steps = config->max_steps;
	}
}

struct session *session_create(struct session_config *config, struct refusal *why)
{
	struct session *session = vzalloc(offsetof(struct session, sites[config->nr_sites]));
	int err;

	if (!session) {
		session_config_free(config);
		return ERR_PTR(refuse_memory(why));
	}
	session_init(session, config);
	err = choose_maxactive(session, why);
	if (!err)
		err = recorder_init(&session->recorder, session->nr_sites, config->buffer, why);
	if (!err)
		err = session_attach(session, why);
	if (!err)
		return session;
	session_destroy(session);
	return ERR_PTR(err);
}

void session_destroy(struct session *session)
{
	session_detach(session);
	recorder_free(&session->recorder);
	session_config_free(session->config);
	vfree(session);
}

void session_site_totals(struct session *session, unsigned int index,
			 struct lbrcap_site_totals *totals)
{
	const struct session_site *site = &session->sites[index];
	int cpu;

	*totals = (struct lbrcap_site_totals){ .delivered = site->delivered,
					       .missed = site->rec.tap.missed };
	for_each_possible_cpu(cpu)
		totals->hits += per_cpu_ptr(session->recorder.cpus, cpu)->hits[index];
}

void session_step_totals(struct session *session, struct lbrcap_step_totals *totals)
{
	int cpu;

	*totals = (struct lbrcap_step_totals){};
	for_each_possible_cpu(cpu) {
		totals->steps += per_cpu_ptr(session->recorder.cpus, cpu)->stepped.steps;
		totals->time_ns += per_cpu_ptr(session->recorder.cpus, cpu)->stepped.time_ns;
	}
}

u64 session_bad_pointers(struct session *session)
{
	u64 count = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		count += per_cpu_ptr(session->recorder.cpus, cpu)->bad_pointers;
	return count;
}

void session_totals(struct session *session, struct lbrcap_totals *totals)
{
	struct lbrcap_site_totals site;
	unsigned int i;
	int cpu;

	*totals = (struct lbrcap_totals){ .lost = session->rejected };
	for (i = 0; i < session->nr_sites; i++) {
		session_site_totals(session, i, &site);
		totals->hits += site.hits;
		totals->delivered += site.delivered;
		totals->missed += site.missed;
	}
	for_each_possible_cpu(cpu) {
		const struct recorder_cpu *counts = per_cpu_ptr(session->recorder.cpus, cpu);

		totals->filtered += counts->filtered;
		totals->throttled += counts->throttled;
		totals->lost += counts->lost;
	}
}
