/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a recording, which docs/recording.md specifies. */
#ifndef LBRCAP_RECORDING_FORMAT_H
#define LBRCAP_RECORDING_FORMAT_H

#include "base/buf.h"

#define RECORDING_MAGIC	  "\x89LBRCAP\n"
#define RECORDING_VERSION 2
#define MAX_RECORD	  (1 << 20)

struct recording_header {
	char magic[8];
	u32 version;
	u32 crc; /* of the fields above */
};

struct record_header {
	u32 type;
	u32 size; /* of the payload that follows */
	u32 payload_crc;
	u32 crc; /* of the fields above, which tells a damaged size from a file that is cut short */
};

enum record_type {
	RECORD_TRACE = 1,
	RECORD_IMAGE,
	RECORD_SYMBOL,
	RECORD_CODE,
	RECORD_PLACE,
	RECORD_HIT,
	RECORD_FORGET,
	RECORD_END,
	RECORD_LOST,
	RECORD_DETACHED,
	RECORD_PATH,
	RECORD_RING,
	RECORD_SEGMENT,
	RECORD_PID_NAMESPACE,
	NR_RECORD_TYPES
};

/* A reader skips the types that it doesn't know, unless they have this bit. */
#define RECORD_ESSENTIAL (1U << 31)

#define MAX_SEGMENTS 16

/* The payload of a RECORD_SEGMENT. The others in its segment have @sequence in their checksum. */
struct segment_header {
	u64 sequence;
	u64 hits, lost; /* in all segments before it */
};

#define SITE_REFUSED	    (1U << 0)
#define SITE_MAY_BE_INLINED (1U << 1)
#define SITE_SYSCALL	    (1U << 2)
#define TRACE_FAILURES	    (1U << 0)
#define NO_COMMAND_STATUS   (~0U)

/* Appends a header, and returns where it is. The payload follows, and then record_close(). */
size_t record_open(struct buf *buf, enum record_type type);
void record_close(struct buf *buf, size_t start);

static inline void put_u32(struct buf *buf, u32 value)
{
	buf_add(buf, &value, sizeof(value));
}

static inline void put_u64(struct buf *buf, u64 value)
{
	buf_add(buf, &value, sizeof(value));
}

static inline void put_string(struct buf *buf, const char *text)
{
	buf_str(buf, text ? text : "");
	buf_char(buf, '\0');
}

#endif
