// SPDX-License-Identifier: GPL-2.0
#include "base/crc32c.h"

#define CASTAGNOLI 0x82f63b78U

/* slices[n][byte] is the CRC of that byte and n zeros, which lets one step take eight bytes. */
static u32 slices[8][256];

__attribute__((constructor)) static void make_slices(void)
{
	for (u32 byte = 0; byte < 256; byte++) {
		u32 crc = byte;

		for (int bit = 0; bit < 8 * 8; bit++)
			slices[bit / 8][byte] = crc = crc >> 1 ^ (crc & 1 ? CASTAGNOLI : 0);
	}
}

#define WITH_CRC_INSTRUCTION __attribute__((target("sse4.2")))

WITH_CRC_INSTRUCTION static u64 add_word(u64 crc, const u8 *at)
{
	u64 word;

	memcpy(&word, at, sizeof(word));
	return __builtin_ia32_crc32di(crc, word);
}

WITH_CRC_INSTRUCTION static u32 crc32c_by_cpu(const u8 *at, size_t size)
{
	u64 crc = ~0U;

	for (; size >= 32; size -= 32, at += 32)
		crc = add_word(add_word(add_word(add_word(crc, at), at + 8), at + 16), at + 24);
	for (; size >= 8; size -= 8, at += 8)
		crc = add_word(crc, at);
	while (size--)
		crc = __builtin_ia32_crc32qi(crc, *at++);
	return ~crc;
}

u32 crc32c(const void *data, size_t size)
{
	const u8 *at = data;
	u32 crc = ~0U;

	if (__builtin_cpu_supports("sse4.2"))
		return crc32c_by_cpu(data, size);
	for (; size >= 8; size -= 8, at += 8)
		crc = slices[7][(u8)crc ^ at[0]] ^ slices[6][(u8)(crc >> 8) ^ at[1]] ^
		      slices[5][(u8)(crc >> 16) ^ at[2]] ^ slices[4][crc >> 24 ^ at[3]] ^
		      slices[3][at[4]] ^ slices[2][at[5]] ^ slices[1][at[6]] ^ slices[0][at[7]];
	while (size--)
		crc = crc >> 8 ^ slices[0][(u8)crc ^ *at++];
	return ~crc;
}
