/* SPDX-License-Identifier: GPL-2.0 */
/* In a stepped call, the fork that has made a function give a constant. */
#ifndef LBRCAP_ANALYSIS_FIND_FORK_H
#define LBRCAP_ANALYSIS_FIND_FORK_H

#include "analysis/provenance.h"
#include "analysis/value_flow.h"

struct fork_search {
	enum {
		FOUND_NOTHING, /* that can be proved */
		FOUND_FORK,
		FOUND_FAULT,
		FOUND_NO_CHOICE, /* the function gives nothing else, and no fork has chosen it */
	} kind;
	u32 index; /* in the walk */
};

/* With a @tester, which is an index in the walk or NO_MAKER, its own activation isn't searched. */
struct fork_search find_fork(struct value_flow *flow, const struct replay *replay,
			     const struct provenance *made, u32 tester);

#endif
