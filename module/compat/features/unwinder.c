// SPDX-License-Identifier: GPL-2.0
/* 4.9 replaced dump_trace() and its callbacks by an iterator. */
#include <linux/sched.h>
#include <asm/unwind.h>

bool test(struct unwind_state *state, struct pt_regs *regs)
{
	unwind_start(state, current, regs, NULL);
	return unwind_next_frame(state) && unwind_get_return_address(state);
}
