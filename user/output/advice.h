/* SPDX-License-Identifier: GPL-2.0 */
/* What a summary says in place of a check that it can't prove: why, and what to try next. */
#ifndef LBRCAP_OUTPUT_ADVICE_H
#define LBRCAP_OUTPUT_ADVICE_H

#include "analysis/group.h"

/* As JSON has them. */
const char *obstacle_name(enum obstacle obstacle);
const char *outcome_name(enum outcome outcome);

const char *obstacle_text(enum obstacle obstacle);
/* The name that the source gives the function: no offset, no ".cold" and no ".isra.0". */
void buf_function(struct buf *buf, const struct location *loc);
void buf_obstacle(struct buf *buf, const struct unproved *open);
/* A command line for lbrcap-read, without the user's choice of tasks. To be freed. */
char *next_command(const struct trace *trace, const struct site *site, enum obstacle obstacle);
/* One that may answer by the LBR alone, at less cost. NULL if the trace was stepped. */
char *next_probe(const struct trace *trace, const struct site *site, const struct unproved *open);

#endif
