// SPDX-License-Identifier: GPL-2.0
#include "base/table.h"

static void grow(struct table *table)
{
	struct table old = *table;

	table->cap = old.cap ? 2 * old.cap : 64;
	table->slots = xzalloc(table->cap * sizeof(*table->slots));
	for (size_t i = 0; i < old.cap; i++)
		if (old.slots[i].value)
			*table_slot(table, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void *table_put(struct table *table, u64 key, void *value)
{
	struct table_slot *slot;
	void *old;

	if (2 * table->len >= table->cap)
		grow(table);
	slot = table_slot(table, key);
	old = slot->value;
	slot->key = key;
	slot->value = value;
	table->len += !old;
	return old;
}

bool table_mark(struct table *table, u64 key)
{
	static char mark;

	return !table_put(table, key, &mark);
}

void table_add(struct table *table, u64 hash, void *value)
{
	while (table_get(table, hash))
		hash++;
	table_put(table, hash, value);
}

void *table_find(const struct table *table, u64 hash,
		 bool (*matches)(const void *value, const void *wanted), const void *wanted)
{
	void *value;

	while ((value = table_get(table, hash)) && !matches(value, wanted))
		hash++;
	return value;
}

void table_drop(struct table *table)
{
	free(table->slots);
	memset(table, 0, sizeof(*table));
}

void table_clear(struct table *table, void (*release)(void *value))
{
	for (size_t i = 0; i < table->cap; i++)
		if (table->slots[i].value)
			release(table->slots[i].value);
	table_drop(table);
}

u64 hash_bytes(const char *bytes, size_t size)
{
	u64 hash = 0;

	while (size--)
		hash = hash_mix(hash, (u8)*bytes++);
	return hash;
}
