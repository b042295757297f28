/* SPDX-License-Identifier: GPL-2.0 */
/* hotplug_watch() calls one function when a CPU has come online. For one file to use. */
#ifndef LBRCAP_COMPAT_HOTPLUG_H
#define LBRCAP_COMPAT_HOTPLUG_H

#include <linux/cpu.h>

/*
 * Around work on a CPU's perf events. An old kernel accepts one after it has swept a CPU that is
 * going offline, and then frees it while it is still listed. A new one takes the hotplug lock
 * inside perf's own, so there it must not be held.
 */
static inline void perf_hotplug_lock(void)
{
	if (!IS_ENABLED(HAVE_PERF_CPU_ONLINE))
		cpus_read_lock();
}

static inline void perf_hotplug_unlock(void)
{
	if (!IS_ENABLED(HAVE_PERF_CPU_ONLINE))
		cpus_read_unlock();
}

#ifdef HAVE_CPUHP_STATES

static int hotplug_state;

static inline int hotplug_watch(int (*online)(unsigned int cpu))
{
	hotplug_state =
		cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "lbrcap:online", online, NULL);
	return min(hotplug_state, 0);
}

static inline void hotplug_unwatch(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}

#else

static int (*hotplug_online)(unsigned int cpu);

static int hotplug_notify(struct notifier_block *nb, unsigned long action, void *cpu)
{
	action &= ~CPU_TASKS_FROZEN;
	if (action == CPU_ONLINE || action == CPU_DOWN_FAILED)
		hotplug_online((unsigned long)cpu);
	return NOTIFY_OK;
}

static struct notifier_block hotplug_notifier = { .notifier_call = hotplug_notify };

static inline int hotplug_watch(int (*online)(unsigned int cpu))
{
	hotplug_online = online;
	return register_cpu_notifier(&hotplug_notifier);
}

static inline void hotplug_unwatch(void)
{
	unregister_cpu_notifier(&hotplug_notifier);
}

#endif
#endif
