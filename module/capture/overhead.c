// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/mark.h"
#include "arch/x86/text.h"
#include "capture/overhead.h"

#define MAX_TRAMPOLINE_SIZE 512

struct overhead overhead __read_mostly;

/* Each kernel describes a module's memory in its own way, and all can answer this question. */
void __init overhead_init(void)
{
	unsigned long start = (unsigned long)overhead_role & PAGE_MASK, end = start;

	while (within_module_core(start - PAGE_SIZE, THIS_MODULE))
		start -= PAGE_SIZE;
	while (within_module_core(end, THIS_MODULE))
		end += PAGE_SIZE;
	overhead.own = (struct extent){ start, end - start };
}

bool overhead_is_thunk(unsigned long addr)
{
	unsigned int i, nr = smp_load_acquire(&overhead.nr_thunks);

	for (i = 0; i < nr; i++)
		if (overhead.thunks[i] == addr)
			return true;
	return false;
}

struct overhead_function *overhead_function_at(unsigned long addr)
{
	unsigned int i, nr = smp_load_acquire(&overhead.nr_functions);

	for (i = 0; i < nr; i++)
		if (extent_has(&overhead.functions[i].text, addr))
			return &overhead.functions[i];
	return NULL;
}

static unsigned int role_of(unsigned long addr, unsigned long trampoline)
{
	const struct overhead_function *function;

	if (overhead_is_own(addr))
		return ROLE_INSIDE | ROLE_OWN | (mark_has(addr) ? ROLE_MARK : 0);
	if (trampoline && addr - trampoline < MAX_TRAMPOLINE_SIZE)
		return ROLE_INSIDE | ROLE_OPENS | ROLE_CLOSES;
	function = overhead_function_at(addr);
	return function ? function->role : 0;
}

unsigned int overhead_role(const struct lbrcap_branch *branch, unsigned long trampoline)
{
	unsigned int from = role_of(branch->from, trampoline), to = role_of(branch->to, trampoline);

	/* Such a thunk has no symbol to learn. Its role is that of whoever uses it. */
	if (from && !to && text_is_its_thunk(branch->to))
		return from;
	if (to && !from && text_is_its_thunk(branch->from))
		return to;
	return (from && to) || (from | to) & ROLE_OWN ? from | to : 0;
}
