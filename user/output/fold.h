/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the stretches of a path that a person would pass over, so that each can be one line. */
#ifndef LBRCAP_OUTPUT_FOLD_H
#define LBRCAP_OUTPUT_FOLD_H

#include "analysis/steps.h"

struct fold {
	enum {
		FOLD_NONE,
		FOLD_CALL, /* one that has returned */
		FOLD_LOOP,
		FOLD_MITIGATION,
	} kind;
	size_t first, len; /* its steps */
	size_t rounds;	   /* of a loop */
};

NAMED_VECTOR(folds, struct fold);

/* They cover the path, in order. Unless @may_fold, each has one step. */
struct folds folds_of(const struct path *path, bool may_fold);

#endif
