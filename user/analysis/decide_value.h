/* SPDX-License-Identifier: GPL-2.0 */
/* The check that decides that a function fails. It is either proved, or not named. */
#ifndef LBRCAP_ANALYSIS_DECIDE_VALUE_H
#define LBRCAP_ANALYSIS_DECIDE_VALUE_H

#include "analysis/steps.h"

enum outcome {
	UNDECIDED,
	TAKEN,
	NOT_TAKEN,
	SELECTED, /* the check has no branch: a conditional move, or arithmetic on a flag */

	/* Only in a stepped call. */
	FAULTED,       /* an access to memory has failed */
	UNCONDITIONAL, /* a pointer has led to a function that only fails */
};

/* An instruction at which a path could have gone another way, and the way that it went. */
struct choice {
	enum outcome outcome;
	struct location *at;
	struct location *to; /* if it was taken */
	size_t step;	     /* the path's step that it is, or else the one that follows it */
};

/* What stands in the way of a proof. */
enum obstacle {
	BEFORE_HISTORY,
	IN_CALLEE,	 /* whose branches the branch filter leaves out */
	EARLIER_VERDICT, /* the last test only passes on what was decided before it */
	NOT_CONSTANT,
	NO_CHECK, /* the function can return nothing else */
	SEVERAL_CHECKS,
	NO_CODE,
	NARROW_FILTER,

	/* For a stepped call. */
	NOT_STEPPED,
	OUT_OF_STEPS,
	OUT_OF_TIME,
	OUT_OF_ROOM,

	/* For the hits of a summary that have no path. */
	NO_HISTORY,
	RARE_PATH,
	NR_OBSTACLES
};

#define MAX_LEADS 3

struct decision {
	struct choice check;

	/* If that is UNDECIDED. */
	enum obstacle obstacle;
	struct location *leads[MAX_LEADS]; /* in the functions to probe next; then NULL */
};

/*
 * Finds it in the steps that led to one failing return. That needs no success to compare with; but
 * it needs the code, and that the error is a constant in it. The locations aren't held.
 */
struct decision decide(struct locations *locs, const struct trace *trace, const struct site *site,
		       unsigned int error, const struct path *path);

#endif
