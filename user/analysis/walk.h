/* SPDX-License-Identifier: GPL-2.0 */
/* From branches to instructions: a history has the taken branches, and the code has the rest. */
#ifndef LBRCAP_ANALYSIS_WALK_H
#define LBRCAP_ANALYSIS_WALK_H

#include "analysis/steps.h"

/* In assembler code a run may pass several symbols. It is then followed for this many bytes. */
#define MAX_CROSSING_RUN 1024

struct executed {
	const struct insn *insn; /* NULL for a gap, where unknown code ran: an interrupt, say */
	u64 next;
	size_t step; /* the step that it is, or else the first one after it */
};

/* Instructions in the order in which they ran. Empty when zeroed; AUTO_FREE frees it. */
NAMED_VECTOR(walk, struct executed);

/*
 * The straight code between two entries of a history. It begins at @start, and ends:
 *   with @end and @next, in the branch at @end, which went to @next;
 *   with @end alone, before the probed instruction at @end;
 *   with neither, in the function's return.
 */
struct run {
	u64 start, end, next;
};

/*
 * Adds a run's instructions. Returns false, having added some, unless the code shows a straight way
 * and the branch filter would have recorded any conditional branch off it.
 */
bool walk_run(struct walk *walk, struct kernel *kernel, u32 branch_filter, struct run run);
/*
 * Adds all that ran along a path, of any length, to a return of @site's function. The last result
 * is that return, or a gap. If the branch filter leaves out calls, only that function's
 * instructions are added, and each call stands for all that the callee did.
 */
void walk_path(struct walk *walk, struct kernel *kernel, u32 branch_filter, const struct site *site,
	       const struct path *path);
/* Keeps only what follows the last gap. */
void walk_cut_at_last_gap(struct walk *walk);

/* Whether it is a call, and the callee's instructions follow it in the walk. */
static inline bool enters_callee(const struct executed *it)
{
	return it->insn->branch.flow == FLOW_CALL && it->next != insn_end(it->insn);
}

#endif
