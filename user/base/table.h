/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from 64-bit keys to pointers other than NULL. It is empty when zeroed. */
#ifndef LBRCAP_BASE_TABLE_H
#define LBRCAP_BASE_TABLE_H

#include "base/util.h"

struct table {
	struct table_slot {
		u64 key;
		void *value;
	} * slots;
	size_t len, cap;
};

static inline u64 hash_mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL; /* 2^64 over the golden ratio */
	/* The upper half is the better mixed. */
	return hash << 32 | hash >> 32;
}

static inline struct table_slot *table_slot(const struct table *table, u64 key)
{
	size_t i = hash_mix(0, key) & (table->cap - 1);

	while (table->slots[i].value && table->slots[i].key != key)
		i = (i + 1) & (table->cap - 1);
	return &table->slots[i];
}

static inline void *table_get(const struct table *table, u64 key)
{
	return table->cap ? table_slot(table, key)->value : NULL;
}

/* Returns the value that @value replaces, or NULL. */
void *table_put(struct table *table, u64 key, void *value);
/* For a table that is used as a set. Returns whether @key is new. */
bool table_mark(struct table *table, u64 key);
/* For values that a hash alone doesn't tell apart. One that collides takes the next free key. */
void table_add(struct table *table, u64 hash, void *value);
void *table_find(const struct table *table, u64 hash,
		 bool (*matches)(const void *value, const void *wanted), const void *wanted);
/* Empties the table, and calls @release for each value. */
void table_clear(struct table *table, void (*release)(void *value));
u64 hash_bytes(const char *bytes, size_t size);
#define hash_string(text) hash_bytes(text, strlen(text))

/* Empties a table that doesn't own its values. AUTO_DROP does so at the end of a local's scope. */
void table_drop(struct table *table);
#define AUTO_DROP __attribute__((cleanup(table_drop)))

#endif
