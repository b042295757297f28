/* SPDX-License-Identifier: GPL-2.0 */
/* How far a recording has been read, and where its contents go. */
#ifndef LBRCAP_RECORDING_READING_H
#define LBRCAP_RECORDING_READING_H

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

#endif
