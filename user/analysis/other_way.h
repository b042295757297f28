/* SPDX-License-Identifier: GPL-2.0 */
/* What a function could have returned, had one of its forks gone the other way. */
#ifndef LBRCAP_ANALYSIS_OTHER_WAY_H
#define LBRCAP_ANALYSIS_OTHER_WAY_H

#include "analysis/machine.h"

/* The best result that any way on from the fork can have, from the worst up. */
enum prospect {
	STILL_FAILS,	/* the machine's wanted value, another error, or no return at all */
	UNCLEAR_RESULT, /* it may be the wanted value, or may not */
	UNEXPLORED,	/* the code is unknown, or too long */
	MAY_SUCCEED,	/* a result that is neither an error nor a copy of the wanted value */
};

/* Forks that are to go one way only. */
NAMED_VECTOR(
	settled_forks, struct settled_fork {
		const struct insn *insn;
		enum truth condition;
	});

/*
 * Follows every way from @fork, given the machine before it and what its condition is to be.
 * @settled may be NULL.
 */
enum prospect explore_fork(const struct machine *before, const struct insn *fork,
			   enum truth condition, const struct settled_forks *settled);

#endif
