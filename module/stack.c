// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/unwind.h>

#include "stack.h"

static unsigned int unwind(struct pt_regs *regs, u64 *stack, unsigned int nr)
{
	struct unwind_state state;
	unsigned long addr;

	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && nr < LBRCAP_MAX_STACK; unwind_next_frame(&state)) {
		addr = unwind_get_return_address(&state);
		if (!addr)
			break;
		stack[nr++] = addr;
	}
	return nr;
}

/* stack_trace_save() would start in the capture path, and stop at a trampoline. */
unsigned int hit_stack(const struct hit *hit, u64 *stack)
{
	struct pt_regs regs;
	unsigned int nr = 0;

	hit_regs(hit, &regs);
	stack[nr++] = regs.ip;

	/* At an entry or a return there is no frame, so a frame pointer leads past the caller. */
	if (hit->probe->site.at != LBRCAP_AT_OFFSET && !IS_ENABLED(CONFIG_UNWINDER_ORC))
		stack[nr++] = *(unsigned long *)regs.sp;
	return unwind(&regs, stack, nr);
}

unsigned int handler_stack(u64 *stack)
{
	return unwind(NULL, stack, 0);
}
