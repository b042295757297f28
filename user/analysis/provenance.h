/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a value back along a replay, through copies, memory and callees, to where it was made. */
#ifndef LBRCAP_ANALYSIS_PROVENANCE_H
#define LBRCAP_ANALYSIS_PROVENANCE_H

#include "analysis/replay.h"

struct provenance {
	enum {
		MADE_AS_CONSTANT,
		MADE_BY_CONDITION, /* setcc, or arithmetic on the carry */
		MADE_BY_MASK,	   /* data has been turned into an error, or 0, by arithmetic */
		MADE_BY_FAULT,
		MADE_OF_DATA,
		MADE_UNSEEN, /* in code that was skipped, or is unknown */
	} kind;
	u32 maker; /* NO_MAKER for an argument of the stepped function */
	/* The return by which it has left the maker's activation; NO_MAKER if by none. */
	u32 left_by;
	u32 store; /* by which that activation has put it in memory instead; or NO_MAKER */
	bool is_from_service; /* it has come out of a general service; see is_service() */
	u64 passed_through;   /* a function that was given it, and has returned it; or 0 */
};

/* Of the value that the instruction @maker has written. */
struct provenance provenance_of(const struct replay *replay, struct kernel *kernel, u32 maker);

#endif
