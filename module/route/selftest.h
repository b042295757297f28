/* SPDX-License-Identifier: GPL-2.0 */
/* Tries a trigger on the module's own function. Under the probe lock. */
#ifndef LBRCAP_ROUTE_SELFTEST_H
#define LBRCAP_ROUTE_SELFTEST_H

#include "probe/probe.h"

struct measurement {
	struct lbrcap_selftest result;
	u32 trap_cycles;
};

/*
 * Learns what trimming needs to know of this trigger under the keepers' filter, and measures it.
 * Without @with_history there need be no keepers, and only the time is measured.
 */
int selftest_measure(const struct trigger_ops *trigger, enum lbrcap_at at, bool with_history,
		     struct measurement *measurement, struct refusal *why);

bool selftest_can_judge(u32 filter);

/* Fills in up to nr_cpu_ids results, one for each online CPU, and returns their number. */
int selftest_every_cpu(const struct trigger_ops *trigger, enum lbrcap_at at,
		       struct lbrcap_selftest *results, struct refusal *why);

/* Of the last selftest_every_cpu(), for as long as the attach lock is held. */
extern struct lbrcap_snapshot selftest_snapshot;

#endif
