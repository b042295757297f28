/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up kernel and its hits, for the parts of the reader that need no real one. */
#ifndef LBRCAP_FAKE_H
#define LBRCAP_FAKE_H

#include "cmd/pipeline.h"

#define FAKE_TEXT 0xffffffff81000000ULL

/* Parses a command line, split at spaces. The result is never freed. */
struct options *fake_options(const char *words);
/* A report on a kernel with no functions, and a 32-entry LBR.  */
void fake_report(struct report *report, const char *words);
void fake_report_with(struct report *report, const struct options *options);
struct site *fake_site(struct report *report, u64 addr, const char *probe, enum site_at at);
void fake_begin(struct report *report);
/* Appends a record as the module makes them. @branches are newest first. */
void fake_record(struct buf *buf, struct lbrcap_hit head, const struct lbrcap_branch *branches);
/* Hands such records to the pipeline. Returns false if one is malformed. */
bool fake_hits(struct report *report, const void *records, size_t size);
/* Ends a report with this many delivered hits, and the losses that it was given. */
bool fake_end(struct report *report, u64 hits);

/* Appends a message of the module's, with one attribute. */
void fake_message(struct buf *buf, enum lbrcap_cmd cmd, enum lbrcap_attr type, const void *data,
		  size_t size);

#endif
