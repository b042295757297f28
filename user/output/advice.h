/* SPDX-License-Identifier: GPL-2.0 */
/* What a summary says in place of a check that it can't prove: why, and what to try next. */
#ifndef LBRCAP_OUTPUT_ADVICE_H
#define LBRCAP_OUTPUT_ADVICE_H

#include "analysis/group.h"

/* As JSON has it. */
const char *obstacle_name(enum obstacle obstacle);
void buf_obstacle(struct buf *buf, const struct unproved *open);
/* A command line for lbrcap-read, without the user's choice of tasks. To be freed. */
char *next_command(const struct trace *trace, const struct site *site, const struct unproved *open);

#endif
