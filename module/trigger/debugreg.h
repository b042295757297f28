/* SPDX-License-Identifier: GPL-2.0 */
/* One debug register on every CPU. There are four, and debuggers want them too. */
#ifndef LBRCAP_TRIGGER_DEBUGREG_H
#define LBRCAP_TRIGGER_DEBUGREG_H

#include <linux/hw_breakpoint.h>

#include "base/cpu_events.h"
#include "capture/capture.h"
#include "probe/probe.h"

struct debugreg {
	struct cpu_events events;
	struct probe *probe;
};

struct debugreg_use {
	unsigned long addr;
	int type; /* HW_BREAKPOINT_* */
	unsigned int size;
	perf_overflow_handler_t handler;
};

/* Under the probe lock. */
int debugregs_check_room(unsigned int nr, struct refusal *why);
int debugreg_open(struct debugreg *reg, struct probe *probe, const struct debugreg_use *use,
		  struct refusal *why);
void debugreg_close(struct debugreg *reg);
unsigned int debugregs_left(void);

/* On this CPU, with interrupts off. Returns its last address, or 0 if it is out of order for now.
 */
unsigned long debugreg_move(struct debugreg *reg, unsigned long addr);

/* A handler's first act. */
static __always_inline void debugreg_freeze(struct hit *hit, struct perf_event *event,
					    struct pt_regs *regs)
{
	capture_freeze(hit);
	hit->probe = container_of(event->overflow_handler_context, struct debugreg, events)->probe;
	hit->regs = regs;
	hit->ip = hit->way_out = instruction_pointer(regs);
	hit->in_debug_exception = true;
}

#endif
