/* SPDX-License-Identifier: GPL-2.0 */
/* The way of every hit, live or recorded, from its record to the output. */
#ifndef LBRCAP_CMD_PIPELINE_H
#define LBRCAP_CMD_PIPELINE_H

#include "output/output.h"

struct report {
	const struct options *options;
	struct kernel kernel;
	struct trace trace;
	struct places places;
	struct output output;
	struct summary *summary;
	struct recorder *recorder;

	u64 received, shown;
	u64 lost; /* in the losses so far */
	u64 stale;
	bool is_full; /* the count is reached, or the output or the recording takes no more */
};

void report_init(struct report *report, const struct options *options);
/* Once the kernel's symbols are there. Ends the program if a file can't be made. */
void report_open(struct report *report);
/* Once the trace is described. Prints nothing before the next flush. */
void report_begin(struct report *report);
/* @record is what @hit was decoded from. */
void report_hit(struct report *report, struct hit *hit, const void *record);
/* Takes records back to back. Returns false if one is malformed. */
bool report_hits(struct report *report, const void *records, size_t size);
void report_loss(struct report *report, const struct loss *loss);
/* Returns false if there is no such site. */
bool report_detach(struct report *report, const struct detach *detach);
void report_flush(struct report *report);
/* Drops what is known about addresses, to bound the memory or because modules have changed. */
void report_forget(struct report *report);
/* Once the trace has its totals. Returns false if any output was lost. */
bool report_end(struct report *report);
void report_free(struct report *report);

#endif
