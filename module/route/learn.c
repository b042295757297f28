// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

#include "arch/x86/ladder.h"
#include "arch/x86/mark.h"
#include "arch/x86/text.h"
#include "base/ksym.h"
#include "capture/overhead.h"
#include "route/learn.h"

/* Returns whether the function took @role. Trampolines come and go, so they aren't learned. */
static bool learn_function(unsigned long addr, unsigned int role)
{
	struct overhead_function *function = overhead_function_at(addr);
	struct symbol symbol;

	if (!symbol_find(&symbol, addr) || addr >= MODULES_VADDR)
		return false;
	if (!function) {
		if (overhead.nr_functions == OVERHEAD_MAX_FUNCTIONS)
			return false;
		function = &overhead.functions[overhead.nr_functions];
		*function = (struct overhead_function){ symbol.text, ROLE_INSIDE };
		smp_store_release(&overhead.nr_functions, overhead.nr_functions + 1);
	}
	if (symbol_is_thunk(&symbol))
		return false;
	WRITE_ONCE(function->role, function->role | role);
	return true;
}

static bool in_ladder(const struct lbrcap_branch *branch)
{
	return ladder_has(branch->from) || ladder_has(branch->to);
}

/* Learns from a run of branches that lies between two of the self-test's own. */
static void learn_run(const struct lbrcap_branch *run, unsigned int nr, bool newest_closes)
{
	unsigned int role;
	int i;

	for (i = nr - 1, role = ROLE_OPENS; i >= 0; i--) {
		bool taken = learn_function(run[i].from, role);

		if (learn_function(run[i].to, taken ? 0 : role) || taken ||
		    overhead_role(&run[i], 0) & ROLE_OWN)
			role = 0;
	}
	for (i = 0; i < nr && newest_closes && !(overhead_role(&run[i], 0) & ROLE_OWN); i++)
		if (learn_function(run[i].from, ROLE_CLOSES) ||
		    learn_function(run[i].to, ROLE_CLOSES))
			break;
}

/*
 * @branches is the whole LBR, newest first, after the self-test has hit its probe several times
 * in a row. So it holds the way in, and then by turns the self-test and a whole earlier visit.
 */
void learn_functions(const struct lbrcap_branch *branches, unsigned int nr)
{
	unsigned int start = 0, end, runs;

	for (runs = 0; runs < LEARN_VISITS && start < nr; runs++) {
		for (end = start; end < nr && !in_ladder(&branches[end]); end++)
			;
		learn_run(branches + start, end - start, start);
		for (start = end; start < nr && in_ladder(&branches[start]); start++)
			;
	}
}

/*
 * The same under a filter for indirect branches, of which the self-test and the way out have none.
 * The way in is all that is newer than the last visit's mark.
 */
void learn_way_in(const struct lbrcap_branch *branches, unsigned int nr)
{
	unsigned int end;

	for (end = 0; end < nr; end++) {
		if (mark_has(branches[end].from)) {
			learn_run(branches, end, false);
			return;
		}
	}
}

/* Learns the function at @addr if it does nothing but handle probes, and returns its text. */
static struct extent learn_machinery(unsigned long addr)
{
	struct symbol symbol;

	if (!symbol_find(&symbol, addr) || !symbol_handles_probes(&symbol) ||
	    !learn_function(addr, ROLE_OPENS | ROLE_CLOSES))
		return (struct extent){};
	return symbol.text;
}

/* Takes the next call off @text, and returns its target or 0. A mere look-alike leads nowhere. */
static unsigned long take_callee(struct extent *text)
{
	unsigned long callee = 0;

	for (; !callee && text->size >= REL32_INSN_SIZE; text->start++, text->size--)
		if (text_opcode(text->start) == OPCODE_CALL)
			callee = text_target(text->start);
	return callee;
}

/*
 * What a debugging kernel's checkers do depends on the preempt count and on the locks that are
 * held, and the self-test shows only its own. Learns the function at @addr if it is such a checker,
 * and returns its text.
 */
static struct extent learn_checker(unsigned long addr)
{
	struct symbol symbol;

	if (!symbol_find(&symbol, addr) || !symbol_has_any(&symbol, "preempt_count", "_held"))
		return (struct extent){};
	learn_function(addr, 0);
	return symbol.text;
}

/* With what it calls, and what the checkers among those call. */
static void learn_checkers(unsigned long addr)
{
	struct extent outer = learn_checker(addr), inner;

	while ((addr = take_callee(&outer))) {
		learn_function(addr, 0);
		for (inner = learn_checker(addr); (addr = take_callee(&inner));)
			learn_function(addr, 0);
	}
}

/*
 * @frames is the stack of a handler. The kernel's probe functions on it, and those that they call,
 * may take no visible branch in the self-test, and yet take one in an interrupt or among more
 * probes.
 */
void learn_frames(const u64 *frames, unsigned int nr)
{
	struct extent text;
	unsigned long addr;

	while (nr--) {
		text = learn_machinery(frames[nr]);
		while ((addr = take_callee(&text))) {
			learn_machinery(addr);
			learn_checkers(addr);
		}
	}
}

/* @branches is the history of a kretprobe on the self-test, which calls nothing as it ends. */
void learn_thunks(const struct lbrcap_branch *branches, unsigned int nr)
{
	for (; nr && !ladder_has(branches->to) && overhead.nr_thunks < LBRCAP_MAX_THUNKS;
	     nr--, branches++) {
		overhead.thunks[overhead.nr_thunks] = branches->to;
		smp_store_release(&overhead.nr_thunks, overhead.nr_thunks + 1);
	}
}

/* The same under a narrow filter, which can show no more of a return thunk than a call. */
void learn_thunk_call(const struct lbrcap_branch *newest)
{
	struct symbol symbol;

	if (text_opcode(newest->from) == OPCODE_CALL && symbol_find(&symbol, newest->from) &&
	    symbol_has_any(&symbol, "return_thunk"))
		WRITE_ONCE(overhead.thunk_call, newest->from);
}
