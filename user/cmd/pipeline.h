/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the events of a source, applies the filter and the count, and hands them to each sink. */
#ifndef LBRCAP_CMD_PIPELINE_H
#define LBRCAP_CMD_PIPELINE_H

#include "analysis/summary.h"
#include "cmd/options.h"
#include "output/output.h"

struct report {
	const struct options *options;
	struct kernel kernel;
	struct trace trace;
	struct places places;
	struct summary summary;
	struct output output;
	VECTOR(struct sink {
		const struct sink_ops *ops;
		void *state;
	})
	sinks;

	u64 received, shown, stale; /* hits */
	u64 lost;		    /* in the losses so far */
};

void report_init(struct report *report, const struct options *options);
/* Opens the running kernel, and resolves the SPECs in it. Ends the program if that fails. */
void report_find_sites(struct report *report);
/* Makes the sinks, once the kernel's symbols are there. Ends the program if a file can't be made.
 */
void report_open(struct report *report);
/* Once the trace is described. Prints nothing before the next flush. */
void report_begin(struct report *report);
/* An event_fn, whose sink is the pipeline. */
bool report_event(void *sink, const struct event *event);
void report_flush(struct report *report);
/* Once the trace has its totals. Returns false if any output was lost. */
bool report_end(struct report *report);
void report_free(struct report *report);

/* As output_open(), but it refuses to overwrite another file of the command line. */
void open_output(struct output *output, const struct options *options);

#endif
