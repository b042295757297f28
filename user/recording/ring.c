// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/crc32c.h"
#include "recording/ring.h"

#define RING_SIZE     (sizeof(struct record_header) + sizeof(u64) + sizeof(u32))
#define SMALL_SEGMENT (256ULL << 10) /* the code of the functions in its histories must fit too */

struct ring ring_plan(struct buf *beginning, u64 max_size, size_t overhead)
{
	struct ring ring = { beginning->len + RING_SIZE };
	u64 room = max_size - MIN(max_size, ring.start);
	size_t start = record_open(beginning, RECORD_RING);

	ring.nr_segments = MIN(MAX(room / MAX(SMALL_SEGMENT, 4 * overhead), 2), MAX_SEGMENTS);
	ring.segment_size = room / ring.nr_segments;
	put_u64(beginning, ring.segment_size);
	put_u32(beginning, ring.nr_segments);
	record_close(beginning, start);
	return ring;
}

u64 ring_segment_start(const struct ring *ring, u64 sequence)
{
	return ring->start + (sequence - 1) % ring->nr_segments * ring->segment_size;
}

void ring_salt(struct buf *records, u64 sequence)
{
	struct record_header header;

	for (size_t at = 0; at < records->len; at += sizeof(header) + header.size) {
		memcpy(&header, records->data + at, sizeof(header));
		header.crc ^= header.type == RECORD_SEGMENT ? 0 : (u32)sequence;
		memcpy(records->data + at, &header, sizeof(header));
	}
}

struct segments ring_segments(const struct ring *ring, int fd)
{
	struct segments segments = { 0 };
	struct {
		struct record_header header;
		struct segment_header segment;
	} first;

	for (u32 i = 1; i <= ring->nr_segments; i++) {
		u64 start = ring_segment_start(ring, i);

		if (pread(fd, &first, sizeof(first), (off_t)start) == sizeof(first) &&
		    first.header.type == RECORD_SEGMENT &&
		    first.header.crc ==
			    crc32c(&first.header, offsetof(struct record_header, crc)) &&
		    ring_segment_start(ring, first.segment.sequence) == start)
			*vector_add(&segments) =
				(struct ring_segment){ first.segment.sequence, start };
	}
	vector_sort(&segments, by_key);
	return segments;
}
