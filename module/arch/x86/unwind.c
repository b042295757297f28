// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <uapi/linux/lbrcap.h>
#include <asm/unwind.h>

#include "arch/x86/unwind.h"

static unsigned int unwind_frames(struct pt_regs *regs, u64 *stack, unsigned int nr)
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
unsigned int unwind_from(struct pt_regs *regs, bool has_frame, u64 *stack)
{
	unsigned int nr = 0;

	stack[nr++] = regs->ip;
	/* With no frame, a frame pointer leads past the caller. */
	if (!has_frame && !IS_ENABLED(CONFIG_UNWINDER_ORC))
		stack[nr++] = *(unsigned long *)regs->sp;
	return unwind_frames(regs, stack, nr);
}

unsigned int unwind_here(u64 *stack)
{
	return unwind_frames(NULL, stack, 0);
}
