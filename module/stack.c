// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/unwind.h>

#include "stack.h"

/* stack_trace_save() would start in the capture path, and stop at a trampoline. */
unsigned int hit_stack(const struct hit *hit, u64 *stack)
{
	struct unwind_state state;
	struct pt_regs regs;
	unsigned int nr = 0;
	unsigned long addr;

	hit_regs(hit, &regs);
	stack[nr++] = regs.ip;
	unwind_start(&state, current, &regs, NULL);

	/* At an entry or a return there is no frame, so a frame pointer leads past the caller. */
	if (hit->probe->site.at != LBRCAP_AT_OFFSET && !IS_ENABLED(CONFIG_UNWINDER_ORC))
		stack[nr++] = *(unsigned long *)regs.sp;

	for (; !unwind_done(&state) && nr < LBRCAP_MAX_STACK; unwind_next_frame(&state)) {
		addr = unwind_get_return_address(&state);
		if (!addr)
			break;
		stack[nr++] = addr;
	}
	return nr;
}
