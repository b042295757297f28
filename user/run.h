/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions that ran between two entries of a history. */
#ifndef LBRCAP_RUN_H
#define LBRCAP_RUN_H

#include "places.h"

/* In assembler code a run may pass several symbols. It is then followed for this many bytes. */
#define MAX_CROSSING_RUN 1024

struct run {
	u64 start, end, next;
	size_t len;
	struct run_insn {
		u64 addr;
		char text[120];
	} insns[];
};

/*
 * From @start to the branch at @end that went to @next; or with @next 0 up to the probe at @end,
 * or with @end 0 too up to the return. NULL unless the code shows a straight way there.
 */
const struct run *run_between(struct places *places, u64 start, u64 end, u64 next);
/* The run from @start, the newest entry's target, to the hit. */
const struct run *run_to_hit(struct places *places, u64 start, const struct hit *hit);

/* AMD may record a conditional branch under the instruction before it, fused with it. */
bool is_fused(struct kernel *kernel, const struct insn *insn, u64 next);

#endif
