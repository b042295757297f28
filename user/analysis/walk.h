/* SPDX-License-Identifier: GPL-2.0 */
/* From branches to instructions: a history has only the taken branches, and the code has the rest.
 */
#ifndef LBRCAP_ANALYSIS_WALK_H
#define LBRCAP_ANALYSIS_WALK_H

#include "analysis/steps.h"

/* In assembler code a run may pass several symbols. It is then followed for this many bytes. */
#define MAX_CROSSING_RUN 1024

/* Instructions in the order in which they ran, with no gap. Empty when zeroed. */
struct trail {
	VECTOR(struct executed {
		const struct insn *insn;
		u64 next;
		size_t step; /* the step that it is, or else the first one after it */
	})
	all;
};

/*
 * The code between two entries of a history: from @start to the branch at @end that went to @next;
 * or with @next 0 up to the probe at @end, or with @end 0 too up to the return.
 */
struct leg {
	u64 start, end, next;
};

/*
 * Adds a leg's instructions. Returns false, having added some, unless the code shows a straight way
 * and the filter, @branch, would have recorded any conditional branch off it.
 */
bool walk_leg(struct trail *trail, struct places *places, u32 branch, struct leg leg);
/*
 * Fills an empty trail with what led to a return of @site's function, as far back as there is no
 * gap such as an interrupt. If the filter leaves out calls, the trail has one function's
 * instructions, and each call stands for all that the callee did.
 */
void walk_to_return(struct trail *trail, struct places *places, u32 branch, const struct site *site,
		    const struct step *steps, size_t nr_steps);
void trail_free(struct trail *trail);

/* Whether it is a call, and the callee's instructions follow it on the trail. */
static inline bool enters_callee(const struct executed *it)
{
	return it->insn->branch.flow == FLOW_CALL && it->next != insn_end(it->insn);
}

#endif
