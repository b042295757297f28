/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the JSON format that a summary and --list use too. */
#ifndef LBRCAP_OUTPUT_JSON_H
#define LBRCAP_OUTPUT_JSON_H

#include "base/json.h"
#include "output/output.h"

void json_header(void *sink);
void json_event(void *sink, const struct event *event);
void json_totals(void *sink);

/* The summary so far, and a line that parts it from the next. */
void json_report(struct output *output, void (*add_summary)(struct output *output));
/* Begins a line with the hit's time and task. */
void json_begin_hit(struct buf *buf, const char *type, const struct hit *hit);
void json_flags_args_and_stack(struct output *output, const struct hit *hit);
/* Adds "ip" and its names. */
void json_address(struct output *output, u64 addr);
/* The same, with the source line of another location. */
void json_place(struct output *output, const struct location *loc, const struct location *line);
/* Adds "probe", "ip", "sym", "at" and so on. */
void json_site(struct output *output, const struct site *site);
/* Adds "from", "to" and their names. @to may be NULL. */
void json_ends(struct output *output, const struct location *from, const struct location *to);
/* Adds "retval" and "errno", as far as there are any. */
void json_result(struct buf *buf, struct result result);

#endif
