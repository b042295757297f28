/* SPDX-License-Identifier: GPL-2.0 */
/* The branch that decides that a function fails. */
#ifndef LBRCAP_DECIDING_H
#define LBRCAP_DECIDING_H

#include "path.h"

enum outcome {
	UNDECIDED,
	TAKEN,
	NOT_TAKEN,
	SELECTED, /* the check has no branch: a conditional move, or arithmetic on a flag */
};

struct decision {
	enum outcome outcome;
	struct place *at;
	struct place *to; /* if it was taken */
	size_t step;	  /* the path's step that it is, or else the one that follows it */
};

/*
 * Finds it in one failing history, which needs no successful one to compare with; but it needs
 * the code, and that the error is a constant in it. The places aren't held.
 */
struct decision decide_by_value(const struct path *path, const struct hit *hit,
				const struct trace *trace, struct places *places);

#endif
