/* SPDX-License-Identifier: GPL-2.0 */
/* walk_stack() shows each return address on the task's stack to a function, innermost first. */
#ifndef LBRCAP_COMPAT_UNWIND_H
#define LBRCAP_COMPAT_UNWIND_H

#include "compat/sched.h"

/*
 * @slot is where the stack holds @addr, or NULL if that is unknown. Returns the address to go on
 * from, which is @addr unless that is a trampoline's; or 0 to stop.
 */
typedef unsigned long frame_fn(unsigned long addr, const unsigned long *slot, void *data);

#define KERNEL_UNWINDS_KRETPROBES IS_ENABLED(HAVE_UNWINDS_KRETPROBES)

#ifdef HAVE_UNWINDER

#include <asm/unwind.h>

static __always_inline void walk_stack(struct pt_regs *regs, frame_fn *take, void *data)
{
	struct unwind_state state;
	unsigned long addr;

	for (unwind_start(&state, current, regs, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		addr = unwind_get_return_address(&state);
		if (!addr)
			break;
#if defined(CONFIG_UNWINDER_ORC)
		addr = take(addr, (unsigned long *)state.sp - 1, data);
		if (!KERNEL_UNWINDS_KRETPROBES && addr && addr != unwind_get_return_address(&state))
			state.ip = addr;
#elif defined(CONFIG_FRAME_POINTER)
		addr = take(addr, state.bp + 1, data);
#else
		addr = take(addr, NULL, data);
#endif
		if (!addr)
			break;
	}
}

#else

#include <asm/stacktrace.h>

struct stack_walk {
	frame_fn *take;
	void *data;
	unsigned long bp; /* follows the walk, which doesn't tell where it is */
};

static inline int walk_any_stack(void *walk, char *name)
{
	return 0;
}

static inline int walk_frame(void *data, unsigned long addr, int is_reliable)
{
	struct stack_walk *walk = data;
	const unsigned long *frame = (void *)walk->bp;
	bool is_known = is_on_task_stack(walk->bp) &&
			is_on_task_stack((unsigned long)(frame + 2) - 1) && frame[1] == addr;

	if (is_known)
		walk->bp = frame[0];
	return is_reliable && !walk->take(addr, is_known ? frame + 1 : NULL, walk->data);
}

static __always_inline void walk_stack(struct pt_regs *regs, frame_fn *take, void *data)
{
	static const struct stacktrace_ops ops = {
		.stack = walk_any_stack,
		.address = (void *)walk_frame, /* it has a result only since Linux 4.6 */
		.walk_stack = print_context_stack_bp,
	};

	dump_trace(current, regs, NULL, 0, &ops,
		   &(struct stack_walk){ take, data, regs ? regs->bp : 0 });
}

#endif

#endif
