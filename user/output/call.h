/* SPDX-License-Identifier: GPL-2.0 */
/* A stepped call in text and in JSON: the parts that a hit and a failure have in common. */
#ifndef LBRCAP_OUTPUT_CALL_H
#define LBRCAP_OUTPUT_CALL_H

#include "output/output.h"

/* As strace has it: open("/x", 0, 0) = -1 ENOENT. To be freed. */
char *call_text(const struct hit *hit);
/* Indented lines: the check and the chain, or why there is none. */
void text_explanation(struct output *output, const struct hit *hit);
void text_tree(struct output *output, const struct hit *hit);

/* Adds "origin", "passed_on_by" and "chain"; or "undecided_because" and "next". */
void json_explanation(struct output *output, const struct hit *hit);
/* Adds "steps", "strings" and, with --tree, "calls". */
void json_stepping(struct output *output, const struct hit *hit);

#endif
