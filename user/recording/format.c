// SPDX-License-Identifier: GPL-2.0
#include "base/crc32c.h"
#include "recording/format.h"

size_t record_open(struct buf *buf, enum record_type type)
{
	struct record_header header = { .type = type };

	buf_add(buf, &header, sizeof(header));
	return buf->len - sizeof(header);
}

void record_close(struct buf *buf, size_t start)
{
	struct record_header header;

	memcpy(&header, buf->data + start, sizeof(header));
	header.size = buf->len - start - sizeof(header);
	header.payload_crc = crc32c(buf->data + start + sizeof(header), header.size);
	header.crc = crc32c(&header, offsetof(struct record_header, crc));
	memcpy(buf->data + start, &header, sizeof(header));
}
