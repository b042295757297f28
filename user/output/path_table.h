/* SPDX-License-Identifier: GPL-2.0 */
/* A path in text, as a table of branches. */
#ifndef LBRCAP_OUTPUT_PATH_TABLE_H
#define LBRCAP_OUTPUT_PATH_TABLE_H

#include "analysis/steps.h"
#include "output/output.h"

/*
 * A summary has @notes, one for each step, in place of the cycles and the mispredictions. Without
 * them, --verbose or --insn, what a person would pass over is folded.
 */
void text_path(struct output *output, const struct path *path, const struct hit *hit,
	       char *const *notes);

#endif
