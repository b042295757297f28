/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keepers: one perf event on each CPU, which has the kernel's own driver turn the LBR on and
 * set its filter. A CPU has one filter, so all of lbrcap's users share it.
 */
#ifndef LBRCAP_KEEPER_H
#define LBRCAP_KEEPER_H

#include "cpu_events.h"
#include "lbr.h"

#define BRANCH_LEVELS  (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_USER)
#define BRANCH_DEFAULT (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL)

DECLARE_PER_CPU(struct cpu_event, keepers);

/* PERF_SAMPLE_BRANCH_* bits, or 0 without keepers. Changes under the probe lock. */
extern u32 keeper_filter;

int keeper_parse_filter(u64 branch_sample_type, u32 *filter, struct refusal *why);
int keeper_refuse_filter(struct refusal *why);

/* Under the probe lock. */
int keeper_get(u32 filter, struct refusal *why);
void keeper_put(void);
bool keeper_is_shared(void);

/* A filter is narrow if it hides some of the kernel's branches. */
static inline bool filter_is_narrow(u32 filter)
{
	return (filter & BRANCH_DEFAULT) != BRANCH_DEFAULT;
}

/* This CPU's keeper, if it has the hardware now. With interrupts off. */
static __always_inline struct perf_event *keeper_if_active(void)
{
	struct perf_event *keeper = this_cpu_read(keepers.event);

	return keeper && keeper->state == PERF_EVENT_STATE_ACTIVE ? keeper : NULL;
}

/* Whether the LBR records what the keeper asked for. If not, a chore soon sees to it. */
static __always_inline bool keeper_is_in_charge(void)
{
	struct perf_event *keeper = keeper_if_active();

	if (unlikely(!keeper))
		return false;
	if (likely(lbr_has_filter_of(keeper)))
		return true;
	this_cpu_write(keepers.restart, true);
	return false;
}

#endif
