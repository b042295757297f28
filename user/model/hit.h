/* SPDX-License-Identifier: GPL-2.0 */
/* One hit, taken out of the module's record and checked. */
#ifndef LBRCAP_MODEL_HIT_H
#define LBRCAP_MODEL_HIT_H

#include "model/trace.h"

/* It points into its record, and lasts no longer than that. */
struct hit {
	struct lbrcap_hit head;
	const char *record;
	const char *branches; /* unaligned, so read them with hit_branch() */
	size_t nr_branches;
	u32 caps; /* LBRCAP_CAP_* */
	u64 args[LBRCAP_NR_ARGS];
	u64 stack[LBRCAP_MAX_STACK];
	char comm[LBRCAP_COMM_LEN + 1];
	struct site *site;
};

/* The CPU hides a branch's source in user space. */
#define HIDDEN_ADDRESS (~0ULL)

/* Decodes the first record in @data. Returns its size, or 0 if it is malformed. */
size_t hit_decode(struct hit *hit, const struct trace *trace, const void *data, size_t size);

/* The newest is at index 0. The cycles and the flags that the CPU doesn't fill in are 0. */
struct lbrcap_branch hit_branch(const struct hit *hit, size_t index);

static inline bool is_error(s64 value)
{
	return value < 0 && value >= -LBRCAP_MAX_ERRNO;
}

/* A return's value, as far as the function's type is known. */
struct result {
	bool has_value;
	s64 value;
	unsigned int error; /* 0 if it didn't fail */
};

struct result hit_result(const struct hit *hit);

#endif
