/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pinned kernel perf event on every CPU, kept running: perf drops such an event for good when
 * its CPU goes offline, and parks it when another takes its hardware.
 */
#ifndef LBRCAP_BASE_CPU_EVENTS_H
#define LBRCAP_BASE_CPU_EVENTS_H

#include <linux/perf_event.h>

struct cpu_event {
	struct perf_event *event; /* valid while interrupts stay off */
	bool restart;		  /* a hit asks for the event to be disabled and enabled */
};

struct cpu_events {
	struct perf_event_attr attr;
	perf_overflow_handler_t handler;
	bool (*is_wanted_on)(int cpu); /* optional */
	struct cpu_event __percpu *cpus;
	struct list_head node;
};

int cpu_events_init(void);
void cpu_events_exit(void);

/* Under the probe lock. The handler's context is the struct cpu_events. */
int cpu_events_open(struct cpu_events *events);
/* After a change to the CPUs that are wanted. */
int cpu_events_update(struct cpu_events *events);
void cpu_events_close(struct cpu_events *events);
int cpu_events_first_inactive(struct cpu_events *events);

#endif
