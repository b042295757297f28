// SPDX-License-Identifier: GPL-2.0
#include "base/crc32c.h"

#define ECX_SSE4_2 (1U << 20) /* in CPUID's leaf 1 */
#define CASTAGNOLI 0x82f63b78U

/* slices[n][byte] is the CRC of that byte and n zeros, which lets one step take eight bytes. */
static u32 slices[8][256];
static bool has_instruction;

__attribute__((constructor)) static void make_slices(void)
{
	u32 leaf = 1, features = 0;

	__asm__("cpuid" : "+a"(leaf), "+c"(features) : : "ebx", "edx");
	has_instruction = features & ECX_SSE4_2;
	for (u32 byte = 0; !has_instruction && byte < 256; byte++) {
		u32 crc = byte;

		for (int bit = 0; bit < 8 * 8; bit++)
			slices[bit / 8][byte] = crc = crc >> 1 ^ (crc & 1 ? CASTAGNOLI : 0);
	}
}

static u64 add_word(u64 crc, const u8 *at)
{
	u64 word;

	memcpy(&word, at, sizeof(word));
	__asm__("crc32q %1, %0" : "+r"(crc) : "rm"(word));
	return crc;
}

static u32 crc32c_by_cpu(const u8 *at, size_t size)
{
	u64 crc = ~0U;

	for (; size >= 32; size -= 32, at += 32)
		crc = add_word(add_word(add_word(add_word(crc, at), at + 8), at + 16), at + 24);
	for (; size >= 8; size -= 8, at += 8)
		crc = add_word(crc, at);
	while (size--)
		__asm__("crc32b %1, %0" : "+r"(crc) : "m"(*at++));
	return ~crc;
}

u32 crc32c(const void *data, size_t size)
{
	const u8 *at = data;
	u32 crc = ~0U;

	if (has_instruction)
		return crc32c_by_cpu(data, size);
	for (; size >= 8; size -= 8, at += 8)
		crc = slices[7][(u8)crc ^ at[0]] ^ slices[6][(u8)(crc >> 8) ^ at[1]] ^
		      slices[5][(u8)(crc >> 16) ^ at[2]] ^ slices[4][crc >> 24 ^ at[3]] ^
		      slices[3][at[4]] ^ slices[2][at[5]] ^ slices[1][at[6]] ^ slices[0][at[7]];
	while (size--)
		crc = crc >> 8 ^ slices[0][(u8)crc ^ *at++];
	return ~crc;
}
