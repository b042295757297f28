/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up kernel and its hits, for the parts of the reader that need no real one. */
#ifndef LBRCAP_FAKE_H
#define LBRCAP_FAKE_H

#include "cmd/pipeline.h"

#define FAKE_TEXT 0xffffffff81000000ULL

/* Parses a command line, split at spaces. The result is never freed. */
struct options *fake_options(const char *words);
/* A pipeline on a kernel with no functions, and a 32-entry LBR.  */
void fake_pipeline(struct pipeline *pipeline, const char *words);
void fake_pipeline_with(struct pipeline *pipeline, const struct options *options);
struct site *fake_site(struct pipeline *pipeline, u64 addr, const char *probe, enum site_at at);
void fake_begin(struct pipeline *pipeline);
/* Appends a record as the module makes them. @branches are newest first. */
void fake_record(struct buf *buf, struct lbrcap_hit head, const struct lbrcap_branch *branches);
/* Hands such records to the pipeline. Returns false if one is malformed. */
bool fake_hits(struct pipeline *pipeline, const void *records, size_t size);
/* Ends a pipeline with this many delivered hits, and the losses that it was given. */
bool fake_end(struct pipeline *pipeline, u64 hits);

/* Appends a message of the module's, with one attribute. */
void fake_message(struct buf *buf, enum lbrcap_cmd cmd, enum lbrcap_attr type, const void *data,
		  size_t size);

#endif
