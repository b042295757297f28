// SPDX-License-Identifier: GPL-2.0
#include "base/work.h"
#include "probe/health.h"
#include "probe/probe.h"
#include "probe/switches.h"

#define PERIOD (HZ / 20)

void health_check(void)
{
	struct probe *probe, *next;

	switches_look();
	list_for_each_entry_safe(probe, next, &probes, node) {
		if (switches_were_off(probe))
			probe_end_taps(probe, LBRCAP_REASON_DISARMED);
		else if (probe->trigger->is_shadowed && probe->trigger->is_shadowed(probe))
			probe_end_taps(probe, LBRCAP_REASON_SHADOWED);
	}
}

static void health_check_again(void)
{
	probes_lock();
	health_check();
	if (!list_empty(&probes))
		health_wake();
	probes_unlock();
}

static DEFINE_WORK(checking, WORK_WATCH, health_check_again);

void health_wake(void)
{
	work_run_after(&checking, PERIOD);
}

void health_exit(void)
{
	work_cancel(&checking);
}
