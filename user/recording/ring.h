/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With --overwrite the file's room is cut into segments, which are filled in turn. Each stands by
 * itself, and no record is ever changed, so the file can be read whenever the writer dies.
 */
#ifndef LBRCAP_RECORDING_RING_H
#define LBRCAP_RECORDING_RING_H

#include "recording/format.h"

struct ring {
	u64 start; /* of the first segment, in the file */
	u64 segment_size;
	u32 nr_segments;
};

struct ring_segment {
	u64 sequence; /* first, to sort by */
	u64 start;
};
NAMED_VECTOR(segments, struct ring_segment);

/* Appends the RING record to the file's beginning. Each segment repeats @overhead bytes. */
struct ring ring_plan(struct buf *beginning, u64 max_size, size_t overhead);
u64 ring_segment_start(const struct ring *ring, u64 sequence);
/* Marks whole records as those of one segment, which tells them from what is left of an older. */
void ring_salt(struct buf *records, u64 sequence);
/* Those that the file has, oldest first. */
struct segments ring_segments(const struct ring *ring, int fd);

#endif
