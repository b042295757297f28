// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>

#include "recording.h"

#define CASTAGNOLI 0x82f63b78U

static bool has_crc_instruction(void)
{
	static unsigned int features; /* kept, since a hypervisor traps each cpuid */
	unsigned int eax, ebx, edx;

	if (!features)
		__cpuid(1, eax, ebx, features, edx);
	return features & bit_SSE4_2;
}

/* CRC-32C, which every CPU with an LBR has an instruction for. */
u32 recording_crc(const void *data, size_t size)
{
	size_t words = has_crc_instruction() ? size / sizeof(u64) : 0;
	const u8 *bytes = data;
	u64 crc = ~0U;

	for (size -= words * sizeof(u64); words--; bytes += sizeof(u64)) {
		u64 word;

		memcpy(&word, bytes, sizeof(word));
		__asm__("crc32q %1, %0" : "+r"(crc) : "rm"(word));
	}
	while (size--) {
		crc ^= *bytes++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CASTAGNOLI : 0);
	}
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
