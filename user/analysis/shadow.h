/* SPDX-License-Identifier: GPL-2.0 */
/* What a stepped call has stored in memory, and by which instruction. Empty when zeroed. */
#ifndef LBRCAP_ANALYSIS_SHADOW_H
#define LBRCAP_ANALYSIS_SHADOW_H

#include "base/table.h"

#define NO_MAKER (~0U)

/* What a register, a place in memory or an immediate holds. */
struct input {
	u64 value;
	u32 maker; /* the instruction that wrote it, by its index in the walk */
	bool is_known;
};

struct shadow {
	struct table words;
};

void shadow_store(struct shadow *shadow, u64 addr, unsigned int size, struct input stored);
void shadow_forget(struct shadow *shadow, u64 addr, size_t size);
/* It has no maker unless one store wrote all these bytes. */
struct input shadow_load(const struct shadow *shadow, u64 addr, unsigned int size);
void shadow_free(struct shadow *shadow);

#endif
