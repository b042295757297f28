// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "arch/x86/regs.h"
#include "arch/x86/unwind.h"
#include "capture/hit.h"

void hit_args(const struct hit *hit, u64 *args)
{
	if (hit->args)
		memcpy(args, hit->args, LBRCAP_NR_ARGS * sizeof(*args));
	else
		regs_args(hit->regs, args);
}

/*
 * The registers, at the site's own address whatever the trigger. At a return the stack and the
 * saved registers are as they were at the entry, so unwinding from there is right.
 */
void hit_regs(const struct hit *hit, struct pt_regs *regs)
{
	*regs = *hit->regs;
	instruction_pointer_set(regs, hit->probe->site.addr);
}

/* With no registers the walk begins in lbrcap, whose frames lead up to the handler's caller. */
static unsigned int stack_of_caller(const struct hit *hit, u64 *stack)
{
	unsigned int own = 0, nr = unwind_here(stack, 0);

	while (own < nr && stack[own] != hit->ip)
		own++;
	memmove(stack, stack + own, (nr - own) * sizeof(*stack));
	return nr - own;
}

unsigned int hit_stack(const struct hit *hit, u64 *stack)
{
	struct pt_regs regs;
	unsigned int nr;

	if (!hit->regs)
		return stack_of_caller(hit, stack);
	if (!site_is_code(&hit->probe->site))
		return unwind_from(hit->regs, true, stack);
	if (hit->path) { /* the function's frame is gone */
		nr = min(unwind_from(hit->regs, true, stack), LBRCAP_MAX_STACK - 1U);
		memmove(stack + 1, stack, nr * sizeof(*stack));
		stack[0] = hit->probe->site.addr;
		return nr + 1;
	}
	hit_regs(hit, &regs);
	return unwind_from(&regs, hit->probe->site.at == LBRCAP_AT_OFFSET, stack);
}
