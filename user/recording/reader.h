/* SPDX-License-Identifier: GPL-2.0 */
/* A recording as a source of events. Nothing in the file is trusted. */
#ifndef LBRCAP_RECORDING_READER_H
#define LBRCAP_RECORDING_READER_H

#include "model/event.h"
#include "recording/ring.h"
#include "symbols/location.h"

struct reader {
	const char *name;
	int fd;
	struct trace *trace;	/* filled in from the file, */
	struct locations *locs; /* as are these and their kernel */
	event_fn *emit;
	void *sink;

	/* The rest starts as zeros. The caller frees @input. */
	struct buf input;
	size_t taken; /* of the input */
	u64 offset;   /* in the file, of the record in hand */
	int error;
	bool is_file; /* and not a stream, which may never end */
	bool has_begun, has_ended, has_enough;
	u64 nr_hits, nr_lost;
	struct ring ring; /* it has no segments in a plain file */
	u64 salt;	  /* the sequence number of the segment in hand; or 0 */
	u64 nr_missing;	  /* hits that should be in a segment, and aren't */
};

/* Reads the first bytes into @input. True if they are of no recording, or other known format. */
bool reader_may_be_log(struct reader *reader);
/* Reads up to vmlinux's image. This and the next return false, and say why, on an error. */
bool reader_begin(struct reader *reader);
/* Yields all events. Whatever it returns, the trace then has totals that add up. */
bool reader_events(struct reader *reader);

#endif
