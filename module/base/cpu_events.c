// SPDX-License-Identifier: GPL-2.0
#include "base/cpu_events.h"
#include "base/lock.h"
#include "base/work.h"
#include "compat/hotplug.h"

#define TEND_PERIOD (HZ / 10)

static LIST_HEAD(open_events);

static void cpu_events_tend(void);
static DEFINE_WORK(tending, WORK_WATCH, cpu_events_tend);

/* A CPU that is leaving is no failure. */
static int cpu_event_create(struct cpu_events *events, int cpu)
{
	struct perf_event *event;

	perf_hotplug_lock();
	event = perf_event_create_kernel_counter(&events->attr, cpu, NULL, events->handler, events);
	perf_hotplug_unlock();
	if (IS_ERR(event))
		return cpu_active(cpu) ? PTR_ERR(event) : 0;
	WRITE_ONCE(per_cpu_ptr(events->cpus, cpu)->event, event);
	return 0;
}

static void do_nothing(void *unused)
{
}

static void cpu_event_release(struct cpu_events *events, int cpu)
{
	struct cpu_event *slot = per_cpu_ptr(events->cpus, cpu);
	struct perf_event *event = slot->event;

	if (!event)
		return;
	WRITE_ONCE(slot->event, NULL);
	smp_call_function_single(cpu, do_nothing, NULL, true); /* waits for a hit there */
	perf_event_release_kernel(event);
}

static bool is_dead(const struct perf_event *event)
{
	return !(event->attach_state & PERF_ATTACH_CONTEXT) || event->state == PERF_EVENT_STATE_OFF;
}

static bool is_wanted(const struct cpu_events *events, int cpu)
{
	return !events->is_wanted_on || events->is_wanted_on(cpu);
}

static void cpu_event_tend(struct cpu_events *events, int cpu)
{
	struct cpu_event *slot = per_cpu_ptr(events->cpus, cpu);

	if (!is_wanted(events, cpu)) {
		cpu_event_release(events, cpu);
	} else if (!slot->event || is_dead(slot->event)) {
		cpu_event_release(events, cpu);
		cpu_event_create(events, cpu); /* or next time */
	} else if (slot->event->state == PERF_EVENT_STATE_ERROR) {
		perf_event_enable(slot->event);
	} else if (READ_ONCE(slot->restart)) {
		perf_event_disable(slot->event);
		perf_event_enable(slot->event);
		WRITE_ONCE(slot->restart, false);
	}
}

/* perf tells nobody when it parks an event, so this polls. It disturbs no CPU that is well. */
static void cpu_events_tend(void)
{
	struct cpu_events *events;
	int cpu;

	probes_lock();
	list_for_each_entry(events, &open_events, node)
		for_each_online_cpu(cpu)
			cpu_event_tend(events, cpu);
	if (!list_empty(&open_events))
		work_run_after(&tending, TEND_PERIOD);
	__probes_unlock();
}

/* Creating a pinned event succeeds even where it can't run. Returns such a CPU, or -1. */
int cpu_events_first_inactive(struct cpu_events *events)
{
	int cpu, tries;

	for_each_online_cpu(cpu) {
		struct cpu_event *slot = per_cpu_ptr(events->cpus, cpu);

		/* A healthy event is inactive too, for the moment in which perf reschedules it. */
		for (tries = 3; !slot->event || slot->event->state != PERF_EVENT_STATE_ACTIVE;
		     tries--) {
			if (!cpu_online(cpu) || !is_wanted(events, cpu))
				break;
			if (!tries)
				return cpu;
			cpu_event_tend(events, cpu);
			smp_call_function_single(cpu, do_nothing, NULL, true);
		}
	}
	return -1;
}

int cpu_events_update(struct cpu_events *events)
{
	int cpu, err = 0;

	for_each_possible_cpu(cpu) {
		if (!is_wanted(events, cpu))
			cpu_event_release(events, cpu);
		else if (!err && cpu_online(cpu) && !per_cpu_ptr(events->cpus, cpu)->event)
			err = cpu_event_create(events, cpu);
	}
	return err;
}

/* The caller provides events->cpus, zeroed. */
int cpu_events_open(struct cpu_events *events)
{
	int err = cpu_events_update(events);

	list_add_tail(&events->node, &open_events);
	if (err)
		cpu_events_close(events);
	else
		work_run_after(&tending, TEND_PERIOD);
	return err;
}

void cpu_events_close(struct cpu_events *events)
{
	int cpu;

	list_del(&events->node);
	for_each_possible_cpu(cpu)
		cpu_event_release(events, cpu);
}

/* Creating an event from inside the hotplug callback would deadlock on perf_sched_mutex. */
static int cpu_came_online(unsigned int cpu)
{
	work_run_soon(&tending);
	return 0;
}

int __init cpu_events_init(void)
{
	return hotplug_watch(cpu_came_online);
}

void cpu_events_exit(void)
{
	hotplug_unwatch();
	work_cancel(&tending);
}
