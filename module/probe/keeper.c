// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "arch/x86/lbr_xsave.h"
#include "capture/nmi.h"
#include "compat/perf_event.h"
#include "probe/keeper.h"

#define BRANCH_TYPES                                                                            \
	(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | \
	 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP |  \
	 PERF_SAMPLE_BRANCH_CALL)

/* These don't change which branches are recorded. */
#define BRANCH_IGNORED                                                                        \
	(PERF_SAMPLE_BRANCH_HV | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES | \
	 PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_SAMPLE_BRANCH_HW_INDEX)

#define MAX_FOLLOWERS 2 /* holds on one task, each of which takes one of its counters */

struct follower {
	struct list_head node;
	const struct task_struct *task; /* only to be compared */
	struct perf_event *event;
};

static LIST_HEAD(holds);

bool hold_covers(const struct hold *hold, int cpu)
{
	return hold->scope == LBRCAP_SCOPE_MACHINE ||
	       (hold->scope == LBRCAP_SCOPE_CPUS && test_bit(cpu, hold->cpus));
}

static bool is_held(int cpu, bool is_guarded)
{
	const struct hold *hold;

	list_for_each_entry(hold, &holds, node)
		if (hold->is_guarded == is_guarded && hold_covers(hold, cpu))
			return true;
	return false;
}

static bool needs_keeper(int cpu)
{
	return is_held(cpu, true) || is_held(cpu, false);
}

bool keeper_is_guarded_on(int cpu)
{
	return is_held(cpu, true) && !is_held(cpu, false);
}

/*
 * A sampling event that excludes every ring: it never counts and never interrupts. A counting
 * event won't do. Linux 6.8 to 6.10 and RHEL 9.4 and 9.5 leave Intel's LBR off for one, and older
 * AMD drivers refuse it.
 */
static struct cpu_events events = {
	.attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 1ULL << 40,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.pinned = 1,
		.exclude_user = 1,
		.exclude_kernel = 1,
		.exclude_guest = 1,
	},
	.handler = keeper_overflow,
	.is_wanted_on = needs_keeper,
	.cpus = &capture_cpu.keeper,
};

/* Gives equal filters one spelling. */
int keeper_parse_filter(u64 branch_sample_type, u32 *filter, struct refusal *why)
{
	u64 bits = branch_sample_type & ~(u64)BRANCH_IGNORED;

	if (bits & ~(u64)(BRANCH_TYPES | BRANCH_LEVELS) || !(bits & BRANCH_TYPES) ||
	    !(bits & BRANCH_LEVELS))
		return refuse(why, BAD_FILTER, -EOPNOTSUPP,
			      "the branch filter %#llx isn't supported", branch_sample_type);
	if (bits & PERF_SAMPLE_BRANCH_ANY)
		bits &= PERF_SAMPLE_BRANCH_ANY | BRANCH_LEVELS;
	*filter = bits;
	return 0;
}

static int require_active(struct refusal *why)
{
	int cpu = cpu_events_first_inactive(&events);

	if (cpu < 0)
		return 0;
	return refuse(
		why, LBR_BUSY, -EBUSY,
		"a pinned perf event holds the LBR of CPU %d with another filter, or all its counters",
		cpu);
}

static int perf_refusal(int err, struct refusal *why)
{
	switch (err) {
	case 0:
		return 0;
	case -ENOENT:
	case -ENODEV:
		return refuse(why, NO_LBR, -EOPNOTSUPP, "perf has no hardware PMU on this machine");
	case -EOPNOTSUPP:
	case -EINVAL:
		return refuse(why, NO_LBR, -EOPNOTSUPP, "perf has no LBR on this machine");
	case -EBUSY:
		return refuse(
			why, LBR_BUSY, err,
			"the LBR can't run beside another user of the PMU, such as Intel PT or BTS");
	default:
		return refuse(why, FAILED, err, "perf refused to start the LBR (error %d)", err);
	}
}

static bool any_keeper(bool (*test)(const struct perf_event *keeper))
{
	int cpu;

	for_each_online_cpu(cpu) {
		const struct perf_event *keeper = per_cpu(capture_cpu, cpu).keeper.event;

		if (keeper && test(keeper))
			return true;
	}
	return false;
}

/* While a hold's scope is the machine. */
bool keeper_can_narrow(void)
{
	return !any_keeper(lbr_would_record_everything);
}

/* perf accepts a filter that it won't set, and a type of branch that it maps to none. */
static int require_filter(u32 filter, struct refusal *why)
{
	if (branch_filter_is_narrow(filter) && !keeper_can_narrow())
		return refuse(why, BAD_FILTER, -EOPNOTSUPP,
			      "this kernel sets no branch filter on this CPU");
	if (any_keeper(lbr_would_record_nothing))
		return refuse(why, BAD_FILTER, -EOPNOTSUPP,
			      "this kernel records no such branches on this CPU");
	return 0;
}

static int keeper_start(u32 filter, struct refusal *why)
{
	int err;

	events.attr.branch_sample_type = filter;
	err = perf_refusal(cpu_events_open(&events), why);
	if (err)
		return err;
	err = require_active(why) ?: lbr_take(why);
	if (err)
		goto close;
	err = require_filter(filter, why);
	if (err)
		goto give_back;
	err = nmi_watch();
	if (!err) {
		lbr_xsave_begin();
		branch_filter = filter;
		return 0;
	}
	refusal_set(why, LBRCAP_REASON_FAILED, "can't watch for NMIs (error %d)", err);
give_back:
	lbr_give_back();
close:
	cpu_events_close(&events);
	return err;
}

int keeper_refuse_filter(struct refusal *why)
{
	return refuse(
		why, FILTER_BUSY, -EBUSY,
		"a CPU has one branch filter, and another user of lbrcap has set a different one");
}

/*
 * On AMD a task's keeper clears the filter whenever the task is switched out, also that of a keeper
 * which stays on the CPU. So there a hold can follow tasks only while it is alone.
 */
static void make_way(void)
{
	struct hold *hold;

	list_for_each_entry(hold, &holds, node) {
		if (hold->scope == LBRCAP_SCOPE_TASKS && !lbr_filter_is_arbitrated()) {
			keeper_set_scope(hold, LBRCAP_SCOPE_MACHINE, NULL);
			smp_store_release(&hold->has_made_way, true);
		}
	}
}

int keeper_get(struct hold *hold, u32 filter, struct refusal *why)
{
	int err;

	if (branch_filter && filter != branch_filter)
		return keeper_refuse_filter(why);
	make_way();
	hold->scope = LBRCAP_SCOPE_MACHINE;
	INIT_LIST_HEAD(&hold->followers);
	list_add(&hold->node, &holds);
	if (branch_filter)
		err = perf_refusal(cpu_events_update(&events), why) ?: require_active(why);
	else
		err = keeper_start(filter, why);
	if (!err)
		return 0;
	list_del(&hold->node);
	if (branch_filter)
		cpu_events_update(&events);
	return err;
}

/* perf releases the heirs' events with each. */
static void drop_followers(struct hold *hold)
{
	struct follower *follower, *next;

	list_for_each_entry_safe(follower, next, &hold->followers, node) {
		perf_event_release_kernel(follower->event);
		list_del(&follower->node);
		kfree(follower);
	}
}

void keeper_put(struct hold *hold)
{
	list_del(&hold->node);
	if (list_empty(&holds)) {
		branch_filter = 0;
		nmi_unwatch();
		lbr_give_back();
		lbr_xsave_end();
		cpu_events_close(&events);
	} else {
		cpu_events_update(&events);
	}
	drop_followers(hold);
}

bool keeper_is_shared(void)
{
	return !list_is_singular(&holds);
}

static int add_follower(struct hold *hold, struct task_struct *task, struct perf_event_attr *attr)
{
	struct follower *follower = kmalloc(sizeof(*follower), GFP_KERNEL);
	struct perf_event *event;

	if (!follower)
		return -ENOMEM;
	event = perf_event_create_kernel_counter(attr, -1, task, keeper_overflow, NULL);
	if (IS_ERR(event)) {
		kfree(follower);
		return PTR_ERR(event);
	}
	follower->task = task;
	follower->event = event;
	list_add(&follower->node, &hold->followers);
	return 0;
}

/* A hybrid CPU has a PMU for each kind of core. Returns the least type above @after, or 0. */
static unsigned int next_pmu_type(unsigned int after)
{
	unsigned int next = 0;
	int cpu;

	for_each_online_cpu(cpu) {
		const struct perf_event *keeper = per_cpu(capture_cpu, cpu).keeper.event;

		if (keeper && keeper->pmu->type > after)
			next = min_not_zero(next, (unsigned int)keeper->pmu->type);
	}
	return next;
}

static bool follows(const struct hold *hold, const struct task_struct *task)
{
	const struct follower *follower;

	list_for_each_entry(follower, &hold->followers, node)
		if (follower->task == task)
			return true;
	return false;
}

int keeper_follow(struct hold *hold, struct task_struct *task, enum heirs heirs)
{
	struct perf_event_attr attr = events.attr;
	unsigned int type = next_pmu_type(0), others = 0;
	const struct hold *other;
	int err = 0;

	if (follows(hold, task))
		return 0;
	list_for_each_entry(other, &holds, node)
		others += follows(other, task);
	if (others >= MAX_FOLLOWERS || (keeper_is_shared() && !lbr_filter_is_arbitrated()))
		return -EBUSY;
	attr.inherit = heirs == HEIRS_ALL;
	if (heirs == HEIRS_THREADS)
		attr_inherit_by_threads(&attr);
	if (!next_pmu_type(type))
		return add_follower(hold, task, &attr);
	for (; type && !err; type = next_pmu_type(type)) {
		attr.config = events.attr.config | (u64)type << PERF_PMU_TYPE_SHIFT;
		err = add_follower(hold, task, &attr);
	}
	return err;
}

void keeper_set_scope(struct hold *hold, enum lbrcap_scope scope, const unsigned long *cpus)
{
	hold->scope = scope;
	hold->cpus = cpus;
	if (scope != LBRCAP_SCOPE_TASKS && !lbr_filter_is_arbitrated())
		drop_followers(hold); /* first, or their end would clear the new keepers' filter */
	cpu_events_update(&events);   /* or soon, by their tending */
	if (scope != LBRCAP_SCOPE_TASKS)
		drop_followers(hold);
}
