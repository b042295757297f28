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

	struct lbrcap_details details;	     /* zeros if it has none */
	const char *strings[LBRCAP_NR_ARGS]; /* NULL where there is none */

	/* With LBRCAP_HIT_STEPPED. */
	struct lbrcap_stepping stepping;
	/* The pipeline adds these, and the branches. */
	const char *path; /* NULL if it hasn't arrived whole */
	const struct replay *replay;
	const struct explanation *explanation; /* NULL unless it has failed */
};

/* In a stepped call's branch, whose source hasn't run: from there to the target, nothing was seen.
 */
#define BRANCH_SKIPPED 1U

static inline bool hit_is_stepped(const struct hit *hit)
{
	return hit->site->trigger == LBRCAP_ROUTE_STEP && hit->head.flags & LBRCAP_HIT_STEPPED;
}

/* Its path stops before the return. */
static inline bool hit_is_unfinished(const struct hit *hit)
{
	return hit_is_stepped(hit) && (hit->stepping.stop || !hit->path);
}

/* Among a hit's flags, and never from the module: its log lacks some of its lines. */
#define HIT_INCOMPLETE (1U << 15)

/* The instruction at which it was taken; for a return, the function. */
static inline u64 hit_address(const struct hit *hit)
{
	return site_is_code(hit->site) ? hit->site->addr : hit->head.ip;
}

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
	bool is_huge;	    /* unsigned, and beyond what @value can hold */
};

struct result hit_result(const struct hit *hit);
/* @size is in bytes, or RESULT_*. */
struct result result_of_size(u64 raw, u8 size);
/* The low @size bytes of a register, extended as @form says. */
u64 value_of(u64 raw, u8 size, enum form form);

#endif
