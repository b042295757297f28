// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/ladder.h"
#include "arch/x86/mark.h"
#include "base/cpu_events.h"
#include "base/release.h"
#include "base/work.h"
#include "capture/overhead.h"
#include "incident/crash.h"
#include "incident/warn.h"
#include "netlink/await.h"
#include "netlink/client.h"
#include "netlink/family.h"
#include "perf/pmu.h"
#include "perf/sample.h"
#include "probe/gate.h"
#include "probe/guard.h"
#include "probe/health.h"
#include "probe/modules.h"
#include "trigger/stepper.h"

/* Once the interfaces are gone, only the last users' teardowns are left to run. */
static void wind_down(void)
{
	work_flush_teardowns();
	guard_exit();
	health_exit();
	if (IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS))
		stepper_exit();
	gate_exit();
	warn_exit();
	modules_exit();
}

/* In the order of their start. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] __refconst = {
	{ work_init, work_exit },	{ cpu_events_init, cpu_events_exit },
	{ modules_init, wind_down },	{ crash_init, crash_exit },
	{ clients_init, clients_exit }, { sample_init, sample_exit },
	{ await_init, await_exit },	{ pmu_init, pmu_exit },
	{ netlink_init, netlink_exit },
};

static void exit_parts(unsigned int nr)
{
	while (nr--)
		parts[nr].exit();
}

static int __init lbrcap_init(void)
{
	int err = release_check() ?: mark_init() ?: ladder_init();
	unsigned int nr = 0;

	overhead_init();
	while (!err && nr < ARRAY_SIZE(parts) && !(err = parts[nr].init()))
		nr++;
	if (err)
		exit_parts(nr);
	return err;
}

static void __exit lbrcap_exit(void)
{
	exit_parts(ARRAY_SIZE(parts));
}

module_init(lbrcap_init);
module_exit(lbrcap_exit);

MODULE_DESCRIPTION("Last Branch Records at kernel probes");
MODULE_LICENSE("GPL v2");
MODULE_VERSION(LBRCAP_RELEASE);
