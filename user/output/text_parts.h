/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces that every text format is made of. */
#ifndef LBRCAP_OUTPUT_TEXT_PARTS_H
#define LBRCAP_OUTPUT_TEXT_PARTS_H

#include "analysis/group.h"
#include "output/output.h"

void text_loss(struct output *output, const struct loss *loss);
void text_detach(struct output *output, const struct detach *detach);
/* "EINVAL", or "errno 600". */
void text_error(struct buf *buf, unsigned int error);
void text_value(struct buf *buf, s64 value);
/* "-22 (EINVAL)", which leaves the colour plain. */
void text_result(struct output *output, struct result result);
/* As the kernel prints it: "name+0x1c [module]"; then spaces, up to @width. */
void text_label(struct buf *buf, const struct location *loc, size_t width);
size_t label_width(const struct location *loc);
void text_time(struct output *output, u64 ns);
/* "mount  pid 412" */
void text_task(struct buf *buf, const struct hit *hit);
/* Adds the source line of @loc, if it has one, and the newline. */
void text_end_line(struct output *output, const struct location *loc);
/* "EPERM", "0" or "1 to 12". To be freed. */
char *group_result_text(const struct group *group);

#endif
