// SPDX-License-Identifier: GPL-2.0
#include "recording.h"

#define CRC_POLYNOMIAL 0xedb88320U

/* The CRC-32 of zlib and gzip, eight bytes at a time. */
u32 recording_crc(const void *data, size_t size)
{
	static u32 tables[8][256];
	const u8 *bytes = data;
	u32 crc = ~0U;

	for (u32 byte = 0; !tables[7][255]; byte++) {
		u32 value = byte;

		for (int bit = 1; bit <= 64; bit++) {
			value = value >> 1 ^ (value & 1 ? CRC_POLYNOMIAL : 0);
			tables[(bit - 1) / 8][byte] = value;
		}
	}
	for (; size >= 8; size -= 8, bytes += 8) {
		u64 word;

		memcpy(&word, bytes, sizeof(word));
		word ^= crc;
		crc = tables[7][(u8)word] ^ tables[6][(u8)(word >> 8)] ^
		      tables[5][(u8)(word >> 16)] ^ tables[4][(u8)(word >> 24)] ^
		      tables[3][(u8)(word >> 32)] ^ tables[2][(u8)(word >> 40)] ^
		      tables[1][(u8)(word >> 48)] ^ tables[0][word >> 56];
	}
	while (size--)
		crc = crc >> 8 ^ tables[0][(u8)(crc ^ *bytes++)];
	return ~crc;
}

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
	header.payload_crc = recording_crc(buf->data + start + sizeof(header), header.size);
	header.crc = recording_crc(&header, offsetof(struct record_header, crc));
	memcpy(buf->data + start, &header, sizeof(header));
}
