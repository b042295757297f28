// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/mark.h"
#include "base/ksym.h"

static struct extent direct, indirect;

static noinline void return_at_once(void)
{
	asm volatile("");
}

static void (*through_pointer)(void) = return_at_once;

static noinline void mark_directly(void)
{
	asm volatile("cmp %%eax, %%eax; je 1f; nop; 1:" : : : "cc");
	return_at_once();
	barrier(); /* not a tail call */
}

/* A call and a jump. Retpolines hide them, and those of the capture path with them. */
static noinline void mark_indirectly(void)
{
	READ_ONCE(through_pointer)();
	READ_ONCE(through_pointer)();
}

void mark_leave(u32 filter)
{
	if (branch_filter_is_indirect(filter))
		mark_indirectly();
	else
		mark_directly();
}

bool mark_has(unsigned long addr)
{
	return extent_has(&direct, addr) || extent_has(&indirect, addr);
}

int __init mark_init(void)
{
	direct = function_at(mark_directly);
	indirect = function_at(mark_indirectly);
	return direct.size && indirect.size ? 0 : -ENOENT;
}
