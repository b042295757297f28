// SPDX-License-Identifier: GPL-2.0
#include "capture/cpu.h"
#include "compat/perf_event.h"

DEFINE_PER_CPU(struct capture_cpu, capture_cpu);
u32 branch_filter __read_mostly;

void keeper_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
}

/* A running task loses an event only by an IPI, so having interrupts off keeps the list whole. */
static struct perf_event *task_active_keeper(void)
{
	struct perf_event_context *context = task_hardware_context(current);
	struct list_head *node;
	struct perf_event *event;

	if (!context)
		return NULL;
	for (node = READ_ONCE(context->event_list.next); node != &context->event_list;
	     node = READ_ONCE(node->next)) {
		event = list_entry(node, struct perf_event, event_entry);
		if (event->overflow_handler == keeper_overflow &&
		    event->state == PERF_EVENT_STATE_ACTIVE &&
		    event->oncpu == raw_smp_processor_id())
			return event;
	}
	return NULL;
}

struct perf_event *cpu_active_keeper(void)
{
	struct perf_event *keeper = this_cpu_read(capture_cpu.keeper.event);

	return keeper && keeper->state == PERF_EVENT_STATE_ACTIVE ? keeper : task_active_keeper();
}
