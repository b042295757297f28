// SPDX-License-Identifier: GPL-2.0
#include "analysis/shadow.h"

#define WORD 8

struct word {
	struct byte {
		u32 maker; /* plus one */
		u8 value;
		bool is_known;
	} bytes[WORD];
};

void shadow_store(struct shadow *shadow, u64 addr, unsigned int size, struct input stored)
{
	struct word *word = NULL;

	for (unsigned int i = 0; i < size; i++, addr++) {
		if (!word || addr % WORD == 0)
			word = table_get(&shadow->words, addr / WORD);
		if (!word)
			table_put(&shadow->words, addr / WORD, word = xzalloc(sizeof(*word)));
		word->bytes[addr % WORD] =
			(struct byte){ stored.maker + 1, stored.value >> 8 * (i % WORD),
				       stored.is_known && size <= WORD };
	}
}

void shadow_forget(struct shadow *shadow, u64 addr, size_t size)
{
	for (; size; size--, addr++) {
		struct word *word = table_get(&shadow->words, addr / WORD);

		if (word)
			word->bytes[addr % WORD] = (struct byte){ 0 };
	}
}

struct input shadow_load(const struct shadow *shadow, u64 addr, unsigned int size)
{
	struct input input = { 0, NO_MAKER, size && size <= WORD };
	const struct word *word = NULL;

	for (unsigned int i = 0; i < size && i < WORD; i++, addr++) {
		const struct byte *byte;

		if (!word || addr % WORD == 0)
			word = table_get(&shadow->words, addr / WORD);
		byte = word ? &word->bytes[addr % WORD] : NULL;
		if (!byte || !byte->maker || (i && byte->maker - 1 != input.maker))
			return (struct input){ 0, NO_MAKER };
		input.maker = byte->maker - 1;
		input.value |= (u64)byte->value << 8 * i;
		input.is_known &= byte->is_known;
	}
	return input;
}

void shadow_free(struct shadow *shadow)
{
	table_clear(&shadow->words, free);
}
