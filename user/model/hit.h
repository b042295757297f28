/* SPDX-License-Identifier: GPL-2.0 */
/* One hit, taken out of the module's record and checked. */
#ifndef LBRCAP_MODEL_HIT_H
#define LBRCAP_MODEL_HIT_H

#include "model/trace.h"

struct hit {
	struct lbrcap_hit head;
	struct lbrcap_branch branches[LBRCAP_MAX_DEPTH]; /* newest first */
	u64 args[LBRCAP_NR_ARGS];
	u64 stack[LBRCAP_MAX_STACK];
	char comm[LBRCAP_COMM_LEN + 1];
	struct site *site;

	/* The names of the addresses above, from places_name_hit(). */
	struct place *from[LBRCAP_MAX_DEPTH], *to[LBRCAP_MAX_DEPTH];
	struct place *callers[LBRCAP_MAX_STACK];
	struct place *calls[LBRCAP_MAX_STACK]; /* inside each call, for its source line */
	struct place *at_site;
};

/* The CPU hides a branch's source in user space. */
#define HIDDEN_ADDRESS (~0ULL)

/* Decodes the first record in @data. Returns its size, or 0 if it is malformed. */
size_t hit_decode(struct hit *hit, const struct trace *trace, const void *data, size_t size);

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
