/* SPDX-License-Identifier: GPL-2.0 */
/* What a summary says in place of a check that it can't prove: why, and what to try next. */
#ifndef LBRCAP_OUTPUT_ADVICE_H
#define LBRCAP_OUTPUT_ADVICE_H

#include "analysis/summary.h"
#include "output/output.h"

/* As JSON has it. */
const char *obstacle_name(enum obstacle obstacle);
void buf_obstacle(struct buf *buf, const struct open_case *open);
/* Adds a command line for lbrcap-read, without the user's choice of tasks. */
void buf_next_command(struct buf *buf, const struct trace *trace, const struct site *site,
		      const struct open_case *open);
/* Adds "EPERM", "0" or "1 to 12". */
void buf_group_result(struct buf *buf, const struct group *group);

void summary_text(const struct summary *summary, struct output *output);
void summary_json(const struct summary *summary, struct output *output);
void summary_dot(const struct summary *summary, struct output *output);

#endif
