// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "attach.h"
#include "compat/kprobes.h"
#include "compat/sched.h"
#include "keeper.h"
#include "record.h"
#include "request.h"
#include "route.h"

#define SITE_FLAGS (LBRCAP_SITE_RETURN | LBRCAP_SITE_OPTIONAL | LBRCAP_SITE_INT | LBRCAP_SITE_LONG)

#define DEFAULT_BUFFER (1 << 20)
#define DEFAULT_MEMORY (64 << 20) /* on a big machine, the default buffer shrinks to fit this */

#define MAX_POOL_MEMORY (128 << 20) /* for the instances of one session's kretprobes */

static atomic64_t ring_memory = ATOMIC64_INIT(0);

static u64 ring_memory_limit(void)
{
	struct sysinfo info;

	si_meminfo(&info);
	return min_t(u64, LBRCAP_MAX_MEMORY, (u64)info.totalram * info.mem_unit / 4);
}

static u64 choose_buffer(const struct nl_request *request)
{
	u32 share = rounddown_pow_of_two(DEFAULT_MEMORY / num_possible_cpus());

	return roundup_pow_of_two((u64)request_u32(
		request, LBRCAP_A_BUFFER, clamp_t(u32, share, LBRCAP_MIN_BUFFER, DEFAULT_BUFFER)));
}

static int allocate_rings(struct session *session, u64 buffer, struct refusal *why)
{
	u64 wanted = buffer * num_possible_cpus(), limit = ring_memory_limit();
	int cpu;

	if (atomic64_add_return(wanted, &ring_memory) > limit) {
		atomic64_sub(wanted, &ring_memory);
		return refuse(
			why, LIMIT, -ENOMEM,
			"%u rings of %llu KiB would pass the limit of %llu MiB for all sessions",
			num_possible_cpus(), buffer >> 10, limit >> 20);
	}
	session->buffer = buffer;
	session->cpus = __alloc_percpu(offsetof(struct session_cpu, hits[session->nr_sites]),
				       __alignof__(struct session_cpu));
	if (!session->cpus)
		return refuse_memory(why);
	for_each_possible_cpu(cpu)
		if (ring_init(&per_cpu_ptr(session->cpus, cpu)->ring, buffer, cpu))
			return refuse_memory(why);
	return 0;
}

static void free_rings(struct session *session)
{
	int cpu;

	if (session->cpus)
		for_each_possible_cpu(cpu)
			ring_free(&per_cpu_ptr(session->cpus, cpu)->ring);
	free_percpu(session->cpus);
	atomic64_sub((u64)session->buffer * num_possible_cpus(), &ring_memory);
}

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

/* Checks what can be checked before anything is attached. */
static int init_sites(struct session *session, const struct nl_request *request,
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

/* May be called again, under another filter. */
static int open_sites(struct session *session, const struct nl_request *request,
		      const struct probe_wish *wish, struct refusal *why)
{
	const struct nlattr *attr = NULL;
	struct session_site *site;
	struct lbrcap_site spec;
	struct site place;
	int err, last_err = 0;

	for (site = session->sites; site < session->sites + session->nr_sites; site++) {
		if (fatal_signal_pending(current))
			return refuse(why, FAILED, -EINTR, "interrupted");
		attr = request_next_site(request, attr, &spec);
		if (site->state.reason)
			continue;
		if (site->tap.probe)
			err = route_prepare(site->tap.probe, wish, why);
		else
			err = site_init(&place, &spec, why) ?:
							      tap_open(&site->tap, &place, wish, why);
		if (err && site_failed(site, last_err = err, why))
			return err;
		cond_resched();
	}
	for_each_open_site(site, session) {
		err = tap_settle(&site->tap, why);
		if (err && site_failed(site, last_err = err, why))
			return err;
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

/* Whether, at half of the sites or more, "any" leaves under half of the LBR. */
static bool any_leaves_little(struct session *session)
{
	struct session_site *site;
	int balance = 0;

	for_each_open_site(site, session)
		balance += 2 * route_wasted(site->tap.probe, BRANCH_DEFAULT) > lbr.about.depth ? 1 :
												 -1;
	return balance >= 0;
}

static int hold_keepers(struct session *session, u32 filter, struct refusal *why)
{
	int err = keeper_get(filter, why);

	session->branch = err ? 0 : filter;
	return err;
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
	return hold_keepers(session, narrowed(session->branch), why) ?:
		       open_sites(session, request, wish, why);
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

	err = hold_keepers(session, joins_narrowed ? keeper_filter : filter, why) ?:
		      open_sites(session, request, wish, why);
	if (err || !may_narrow)
		return err;
	if (joins_narrowed)
		return any_leaves_little(session) ? 0 : keeper_refuse_filter(why);
	return any_leaves_little(session) && !keeper_is_shared() ?
		       narrow(session, request, wish, why) :
		       0;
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
	probes_sync();
	if (session->branch)
		keeper_put();
	session->branch = 0;
}

void session_detach(struct session *session)
{
	probes_lock();
	detach(session);
	probes_unlock();
}

static void wake_sender(struct irq_work *work)
{
	struct task_struct *sender = READ_ONCE(container_of(work, struct session, wake_up)->sender);

	preempt_disable(); /* PREEMPT_RT runs this in a thread */
	this_cpu_write(own_interrupt, true);
	if (sender)
		wake_up_process(sender);
	this_cpu_write(own_interrupt, false);
	preempt_enable();
}

struct session *session_create(const struct nl_request *request, struct refusal *why)
{
	const struct nlattr *count = request->attrs[LBRCAP_A_COUNT];
	struct session *session;
	int err;

	session = vzalloc(offsetof(struct session, sites[request->nr_sites]));
	if (!session)
		return ERR_PTR(refuse_memory(why));
	session->nr_sites = request->nr_sites;
	session->flags = request_u32(request, LBRCAP_A_FLAGS, 0);
	session->rate = request_u32(request, LBRCAP_A_RATE, LBRCAP_DEFAULT_RATE);
	session->counting = count;
	atomic64_set(&session->count, count ? nla_get_u64(count) : 0);
	init_irq_work(&session->wake_up, wake_sender);

	err = init_sites(session, request, why)			  ?:
		      filter_init(&session->filter, request, why) ?:
		      allocate_rings(session, choose_buffer(request), why);
	if (!err) {
		probes_lock();
		err = attach(session, request, why);
		if (err)
			detach(session);
		probes_unlock();
	}
	if (!err)
		return session;
	session_destroy(session);
	return ERR_PTR(err);
}

void session_destroy(struct session *session)
{
	session_detach(session);
	irq_work_sync(&session->wake_up);
	if (session->sender)
		put_task_struct(session->sender);
	free_rings(session);
	filter_free(&session->filter);
	vfree(session);
}

void session_site_totals(struct session *session, unsigned int index,
			 struct lbrcap_site_totals *totals)
{
	const struct session_site *site = &session->sites[index];
	int cpu;

	*totals = (struct lbrcap_site_totals){ .delivered = site->delivered,
					       .missed = site->tap.missed };
	for_each_possible_cpu(cpu)
		totals->hits += per_cpu_ptr(session->cpus, cpu)->hits[index];
}

void session_totals(struct session *session, struct lbrcap_totals *totals)
{
	struct lbrcap_site_totals site;
	unsigned int i;
	int cpu;

	*totals = (struct lbrcap_totals){};
	for (i = 0; i < session->nr_sites; i++) {
		session_site_totals(session, i, &site);
		totals->hits += site.hits;
		totals->delivered += site.delivered;
		totals->missed += site.missed;
	}
	for_each_possible_cpu(cpu) {
		const struct session_cpu *counts = per_cpu_ptr(session->cpus, cpu);

		totals->filtered += counts->filtered;
		totals->throttled += counts->throttled;
		totals->lost += counts->lost;
	}
}
