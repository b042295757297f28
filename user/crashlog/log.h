/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel's log as a source of events: each report of a WARN, an oops or a panic is a hit. */
#ifndef LBRCAP_CRASHLOG_LOG_H
#define LBRCAP_CRASHLOG_LOG_H

#include "crashlog/lines.h"
#include "model/event.h"
#include "symbols/location.h"

/* It starts with the first four, and zeros. The kernel has @is_from_log set. */
struct crash_log {
	struct trace *trace;
	struct locations *locs;
	event_fn *emit; /* the kernel has its release by the first event */
	void *sink;

	struct log_lines lines;
	VECTOR(struct report *) open; /* those that lack a line */
	struct table done;	      /* the IDs of the others */
	u32 load;		      /* of the last hit */
	u64 nr_incomplete, nr_headless;
};

void crash_log_begin(struct crash_log *log);
void crash_log_add(struct crash_log *log, const char *data, size_t size);
/* Yields the reports that are incomplete, gives the trace its totals, and frees the rest. */
void crash_log_end(struct crash_log *log);

#endif
