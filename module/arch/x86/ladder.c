// SPDX-License-Identifier: GPL-2.0
#include <linux/stringify.h>

#include "arch/x86/ladder.h"
#include "arch/x86/text.h"
#include "base/ksym.h"

#define RUNGS	  LBRCAP_MAX_DEPTH
#define RUNG_SIZE 3

/*
 * Stores the offset of the ladder's top in @top; a symbol there would split the function in two.
 * The instruction at the top is long enough for a kprobe to become a jump.
 */
/* clang-format off */
#define LADDER(function, top, every_rung)			\
	asm volatile("test %0, %0\n"				\
		     ".rept " __stringify(RUNGS) " - 1\n"	\
		     "jnz 1f; nop; 1:\n"			\
		     ".endr\n"					\
		     "jnc 2f; nop; 2:\n"			\
		     "mov $0, %%eax\n"				\
		     ".pushsection .rodata\n"			\
		     ".balign 4\n"				\
		     #top ": .long 2b - " #function "\n"	\
		     ".popsection"				\
		     : : "r"((int)(every_rung)) : "rax", "cc", "memory")
/* clang-format on */

extern const u32 ladder_walk_top, ladder_target_top;

static struct extent walk, target, leaf;

/* Under a filter for calls or returns, this parts a kretprobe's two visits. */
static noinline __noclone void ladder_leaf(void)
{
	barrier();
}

static noinline __noclone __used unsigned long ladder_target(bool every_rung)
{
	ladder_leaf();
	LADDER(ladder_target, ladder_target_top, every_rung);
	return _RET_IP_;
}

noinline __noclone unsigned long ladder_walk(bool every_rung)
{
	unsigned long returned_to;

	LADDER(ladder_walk, ladder_walk_top, every_rung);
	returned_to = ladder_target(every_rung);
	barrier(); /* not a tail call */
	return returned_to;
}

bool ladder_has(unsigned long addr)
{
	return extent_has(&walk, addr) || extent_has(&target, addr) || extent_has(&leaf, addr);
}

static noinline __noclone void ladder_spare(void)
{
	asm volatile("nop");
}

/* A hook of ftrace's in a function that never runs. */
unsigned long ladder_spare_hook(void)
{
	struct extent spare = function_at(ladder_spare);

	return text_hook(&spare);
}

unsigned long ladder_address(bool top)
{
	return target.start + (top ? ladder_target_top : 0);
}

/* Whether this is how ladder_walk(true) gets to the site. */
bool ladder_matches(enum lbrcap_at at, const struct lbrcap_branch *branches, unsigned int nr)
{
	unsigned long to = target.start + ladder_target_top;

	if (at == LBRCAP_AT_ENTRY) {
		to = walk.start + ladder_walk_top;
		if (nr && extent_has(&walk, branches->from) && !extent_has(&walk, branches->to)) {
			branches++; /* the call, unless the filter hides it */
			nr--;
		}
	}
	for (; nr; nr--, branches++, to -= RUNG_SIZE)
		if (branches->to != to || branches->from != to - RUNG_SIZE)
			return false;
	return true;
}

int __init ladder_init(void)
{
	walk = function_at(ladder_walk);
	target = function_at(ladder_target);
	leaf = function_at(ladder_leaf);
	return walk.size && target.size && leaf.size ? 0 : -ENOENT;
}
