/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the text format that the summaries use too. */
#ifndef LBRCAP_OUTPUT_TEXT_H
#define LBRCAP_OUTPUT_TEXT_H

#include "analysis/group.h"
#include "output/output.h"

void text_loss(struct output *output, const struct loss *loss);
void text_detach(struct output *output, const struct detach *detach);
/* A table of branches. @notes, if there are any, replace the cycles and the mispredictions. */
void text_path(struct output *output, const struct path *path, const struct hit *hit,
	       char *const *notes);
/* Adds the source line of @loc, if it has one, and the newline. */
void text_end_line(struct output *output, const struct location *loc);
/* "EPERM", "0" or "1 to 12". To be freed. */
char *group_result_text(const struct group *group);

#endif
