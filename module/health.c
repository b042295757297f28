// SPDX-License-Identifier: GPL-2.0
#include "attach.h"
#include "chore.h"
#include "health.h"

#define PERIOD (HZ / 20)

void health_check(void)
{
	struct probe *probe, *next;

	switches_look();
	list_for_each_entry_safe(probe, next, &probes, node) {
		if (switches_were_off(&probe->switches))
			probe_end_taps(probe, LBRCAP_REASON_DISARMED);
		else if (probe->route->is_shadowed && probe->route->is_shadowed(probe))
			probe_end_taps(probe, LBRCAP_REASON_SHADOWED);
	}
}

static void check_again(void)
{
	probes_lock();
	health_check();
	if (!list_empty(&probes))
		health_wake();
	probes_unlock();
}

static DEFINE_CHORE(checking, CHORES_WATCH, check_again);

void health_wake(void)
{
	chore_run_after(&checking, PERIOD);
}

void health_exit(void)
{
	chore_cancel(&checking);
}
