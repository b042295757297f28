// SPDX-License-Identifier: GPL-2.0
#include <uapi/linux/lbrcap.h>

#include "arch/x86/regs.h"
#include "arch/x86/swaps.h"
#include "arch/x86/unwind.h"
#include "compat/unwind.h"

struct frames {
	u64 *stack;
	unsigned long last;
	unsigned int nr;
};

static unsigned long add_frame(unsigned long addr, const unsigned long *slot, void *data)
{
	struct frames *frames = data;

	if (frames->nr == LBRCAP_MAX_STACK)
		return 0;
	addr = frames->stack[frames->nr++] = swap_undo(slot, addr);
	return addr == frames->last ? 0 : addr;
}

/* stack_trace_save() would start in the capture path, and stop at a trampoline. */
unsigned int unwind_from(struct pt_regs *regs, bool has_frame, u64 *stack)
{
	struct frames frames = { stack };

	add_frame(regs->ip, NULL, &frames);
	/* With no frame, a frame pointer leads past the caller. */
	if (!has_frame && !IS_ENABLED(CONFIG_UNWINDER_ORC))
		add_frame(*regs_return_slot(regs), regs_return_slot(regs), &frames);
	walk_stack(regs, add_frame, &frames);
	return frames.nr;
}

unsigned int unwind_here(u64 *stack, unsigned long last)
{
	struct frames frames = { stack, last };

	walk_stack(NULL, add_frame, &frames);
	return frames.nr;
}
