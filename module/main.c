// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/ladder.h"
#include "arch/x86/mark.h"
#include "base/cpu_events.h"
#include "base/release.h"
#include "base/work.h"
#include "netlink/client.h"
#include "netlink/family.h"
#include "perf/pmu.h"
#include "probe/gate.h"
#include "probe/guard.h"
#include "probe/health.h"
#include "probe/probe.h"

/* Once the interfaces are gone, only the last users' teardowns are left to run. */
static void wind_down(void)
{
	work_flush_teardowns();
	guard_exit();
	health_exit();
	gate_exit();
}

static int __init lbrcap_init(void)
{
	int err = release_check() ?: mark_init() ?: ladder_init() ?: work_init();

	if (err)
		return err;
	err = cpu_events_init();
	if (err)
		goto exit_work;
	err = probes_init();
	if (err)
		goto exit_cpu_events;
	err = clients_init();
	if (err)
		goto exit_probes;
	err = pmu_init();
	if (err)
		goto exit_clients;
	err = netlink_init();
	if (err)
		goto exit_pmu;
	return 0;

exit_pmu:
	pmu_exit();
exit_clients:
	clients_exit();
	wind_down();
exit_probes:
	probes_exit();
exit_cpu_events:
	cpu_events_exit();
exit_work:
	work_exit();
	return err;
}

static void __exit lbrcap_exit(void)
{
	netlink_exit();
	pmu_exit();
	clients_exit();
	wind_down();
	probes_exit();
	cpu_events_exit();
	work_exit();
}

module_init(lbrcap_init);
module_exit(lbrcap_exit);

MODULE_DESCRIPTION("Last Branch Records at kernel probes");
MODULE_LICENSE("GPL v2");
MODULE_VERSION(LBRCAP_RELEASE);
