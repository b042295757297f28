// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/debug_address.h"
#include "trigger/debugreg.h"

static unsigned int nr_in_use;

int debugregs_check_room(unsigned int nr, struct refusal *why)
{
	if (nr_in_use + nr > HBP_NUM)
		return refuse(why, NO_BREAKPOINT, -ENOSPC,
			      "a CPU has %d breakpoints: %u are in use, and this site needs %u",
			      HBP_NUM, nr_in_use, nr);
	return 0;
}

int debugreg_open(struct debugreg *reg, struct probe *probe, const struct debugreg_use *use,
		  struct refusal *why)
{
	struct cpu_events *events = &reg->events;
	int err;

	reg->probe = probe;
	hw_breakpoint_init(&events->attr);
	events->attr.bp_addr = use->addr;
	events->attr.bp_type = use->type;
	events->attr.bp_len = use->size;
	events->handler = use->handler;
	events->cpus = alloc_percpu(struct cpu_event);

	err = events->cpus ? cpu_events_open(events) : -ENOMEM;
	if (!err) {
		nr_in_use++;
		return 0;
	}
	free_percpu(events->cpus);
	if (err == -ENOSPC)
		return refuse(why, NO_BREAKPOINT, err,
			      "a debugger or perf is using the CPU's other breakpoints");
	if (err == -EINVAL)
		return refuse(why, FORBIDDEN, err, "the kernel allows no breakpoint here");
	return refuse(why, FAILED, err, "the kernel refused a breakpoint (error %d)", err);
}

void debugreg_close(struct debugreg *reg)
{
	cpu_events_close(&reg->events);
	free_percpu(reg->events.cpus);
	nr_in_use--;
}

unsigned int debugregs_left(void)
{
	return HBP_NUM - nr_in_use;
}

unsigned long debugreg_move(struct debugreg *reg, unsigned long addr)
{
	struct cpu_event *slot = per_cpu_ptr(reg->events.cpus, raw_smp_processor_id());
	struct perf_event *event = READ_ONCE(slot->event);
	unsigned long old;

	if (!event || event->state != PERF_EVENT_STATE_ACTIVE)
		return 0;
	old = debug_address_swap(event, addr);
	if (!old)
		WRITE_ONCE(slot->restart, true);
	return old;
}
