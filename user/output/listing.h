/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions that ran between two entries of a history, as --insn prints them. */
#ifndef LBRCAP_OUTPUT_LISTING_H
#define LBRCAP_OUTPUT_LISTING_H

#include "analysis/walk.h"

struct run {
	struct leg leg;
	size_t len;
	struct run_insn {
		u64 addr;
		char text[120];
	} insns[];
};

/* The addresses are those of a struct leg. NULL where walk_leg() fails. */
const struct run *run_between(struct places *places, const struct trace *trace, u64 start, u64 end,
			      u64 next);
/* The run from @start, the newest entry's target, to the hit. */
const struct run *run_to_hit(struct places *places, const struct trace *trace, u64 start,
			     const struct hit *hit);

#endif
