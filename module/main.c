// SPDX-License-Identifier: GPL-2.0
#include "chore.h"
#include "client.h"
#include "cpu_events.h"
#include "gate.h"
#include "guard.h"
#include "health.h"
#include "netlink.h"
#include "path.h"
#include "pmu.h"
#include "release.h"

/* Once the interfaces are gone, only the last users' chores are left to run. */
static void wind_down(void)
{
	chores_flush();
	guard_exit();
	health_exit();
	gate_exit();
}

static int __init lbrcap_init(void)
{
	int err = release_check() ?: path_init() ?: chores_init();

	if (err)
		return err;
	err = cpu_events_init();
	if (err)
		goto exit_chores;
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
exit_chores:
	chores_exit();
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
	chores_exit();
}

module_init(lbrcap_init);
module_exit(lbrcap_exit);

MODULE_DESCRIPTION("Last Branch Records at kernel probes");
MODULE_LICENSE("GPL v2");
MODULE_VERSION(LBRCAP_RELEASE);
