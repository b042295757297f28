// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>

#include "recording/format.h"

#define CASTAGNOLI 0x82f63b78U

static bool has_crc_instruction(void)
{
	static unsigned int features; /* kept, since a hypervisor traps each cpuid */
	unsigned int eax, ebx, edx;

	if (!features)
		__cpuid(1, eax, ebx, features, edx);
	return features & bit_SSE4_2;
}

static inline u64 crc_word(u64 crc, const u8 *bytes)
{
	u64 word;

	memcpy(&word, bytes, sizeof(word));
	__asm__("crc32q %1, %0" : "+r"(crc) : "rm"(word));
	return crc;
}

static u32 crc_by_instruction(u64 crc, const u8 *bytes, const u8 *end)
{
	for (size_t rounds = (end - bytes) / 32; rounds; rounds--, bytes += 32)
		crc = crc_word(crc_word(crc_word(crc_word(crc, bytes), bytes + 8), bytes + 16),
			       bytes + 24);
	for (; end - bytes >= 8; bytes += 8)
		crc = crc_word(crc, bytes);
	for (; bytes < end; bytes++)
		__asm__("crc32b %1, %k0" : "+r"(crc) : "qm"(*bytes));
	return crc;
}

static u32 crc_by_bits(u32 crc, const u8 *bytes, const u8 *end)
{
	for (; bytes < end; bytes++) {
		crc ^= *bytes;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CASTAGNOLI : 0);
	}
	return crc;
}

/* CRC-32C, which every CPU with an LBR has an instruction for. */
u32 recording_crc(const void *data, size_t size)
{
	const u8 *bytes = data;

	return ~(has_crc_instruction() ? crc_by_instruction(~0U, bytes, bytes + size) :
					 crc_by_bits(~0U, bytes, bytes + size));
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
