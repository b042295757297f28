// SPDX-License-Identifier: GPL-2.0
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

static unsigned int users;

static void never_overflows(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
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
	.handler = never_overflows,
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

static int open_events(u32 filter, struct refusal *why)
{
	int err;

	events.attr.branch_sample_type = filter;
	err = cpu_events_open(&events);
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

static int keeper_start(u32 filter, struct refusal *why)
{
	int err = open_events(filter, why);

	if (err)
		return err;
	err = require_active(why) ?: lbr_take(why);
	if (err)
		goto close;
	err = nmi_watch();
	if (!err) {
		branch_filter = filter;
		return 0;
	}
	refusal_set(why, LBRCAP_REASON_FAILED, "can't watch for NMIs (error %d)", err);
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

int keeper_get(u32 filter, struct refusal *why)
{
	int err;

	if (users && filter != branch_filter)
		return keeper_refuse_filter(why);
	err = users ? require_active(why) : keeper_start(filter, why);
	if (!err)
		users++;
	return err;
}

void keeper_put(void)
{
	if (--users)
		return;
	branch_filter = 0;
	nmi_unwatch();
	lbr_give_back();
	cpu_events_close(&events);
}

bool keeper_is_shared(void)
{
	return users > 1;
}
