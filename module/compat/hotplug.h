/* SPDX-License-Identifier: GPL-2.0 */
/* Calls one function whenever a CPU has come online. For one file to include. */
#ifndef LBRCAP_COMPAT_HOTPLUG_H
#define LBRCAP_COMPAT_HOTPLUG_H

#include <linux/cpu.h>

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
