/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the events of a source, applies the filter and the count, and hands them to each sink. */
#ifndef LBRCAP_CMD_PIPELINE_H
#define LBRCAP_CMD_PIPELINE_H

#include "analysis/summary.h"
#include "cmd/options.h"
#include "cmd/stepped_calls.h"
#include "output/output.h"

struct pipeline {
	const struct options *options;
	struct filter filter; /* the options', with the numbers that a recording's hits have */
	struct kernel kernel;
	struct trace trace;
	struct locations locs;
	struct summary summary;
	struct output output;
	struct stepped_calls stepped;
	VECTOR(struct sink {
		const struct sink_ops *ops;
		void *state;
	})
	sinks;

	u64 attached_ns;	    /* by the host's clock */
	u64 received, shown, stale; /* hits */
	u64 lost;		    /* in the losses so far */
	bool names_thunks;
};

void pipeline_init(struct pipeline *pipeline, const struct options *options);
/* Opens the running kernel. Ends the program if that fails. */
void pipeline_open_kernel(struct pipeline *pipeline);
/* Makes the sinks, once the kernel's symbols are there. Exits if a file can't be made. */
void pipeline_open(struct pipeline *pipeline);
/* Once the trace is described. Prints nothing before the next flush. */
void pipeline_begin(struct pipeline *pipeline);
/* An event_fn, whose sink is the pipeline. */
void pipeline_event(void *sink, const struct event *event);
void pipeline_flush(struct pipeline *pipeline);
/* Prints the summary so far. */
void pipeline_report(struct pipeline *pipeline);
/* Once the trace has its totals. Returns false if any output was lost. */
bool pipeline_end(struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);

/* As output_open(), but it refuses to overwrite another file of the command line. */
void open_output(struct output *output, const struct options *options);

#endif
