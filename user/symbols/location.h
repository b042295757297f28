/* SPDX-License-Identifier: GPL-2.0 */
/* All that is known about an address, worked out once. */
#ifndef LBRCAP_SYMBOLS_LOCATION_H
#define LBRCAP_SYMBOLS_LOCATION_H

#include "model/hit.h"
#include "symbols/debuginfo.h"
#include "symbols/insn.h"

/* Every string is safe on a terminal. @users counts the cache and each location_hold(). */
struct location {
	u64 addr;
	u64 id;	      /* never used again, so that others can keep what they know of it by this */
	u64 function; /* its start, in the kernel */
	u64 mapping;  /* identifies the process's mapping that named it */
	u32 pid;      /* 0 in the kernel */
	unsigned int users;

	char *label;  /* "function+0x1c" if it is named, or else the bare address */
	char *module; /* or a process's file; NULL for the kernel itself */
	struct srcline srcline;
	enum role role;
	bool is_named;

	bool has_branch; /* location_branch() has filled in the next */
	struct branch branch;
};

struct locations {
	struct kernel *kernel;
	struct mappings *mappings; /* NULL unless user addresses are to be named */
	struct table cache;
	u64 last_id;
};

/* These results last until the next hit or locations_forget(), unless held. */
struct location *locations_get(struct locations *locs, u64 addr);
/* The same, but a user address is named as the hit's process had it mapped. */
struct location *locations_in_hit(struct locations *locs, const struct hit *hit, u64 addr);
/* A frame's source line is that of its call, and not that of the return address after it. */
struct location *locations_stack_call(struct locations *locs, const struct hit *hit, size_t frame);
/* For the source line of the hit itself. A watch fires after the instruction that touched it. */
struct location *locations_end_line(struct locations *locs, const struct hit *hit);
/* Enters what a recording knows: the name of a user address, or a source line, which it takes. */
void locations_learn(struct locations *locs, u64 addr, u32 pid, const char *label,
		     const char *module, struct srcline *srcline);
bool locations_are_many(const struct locations *locs);
void locations_forget(struct locations *locs);

static inline struct location *location_hold(struct location *loc)
{
	loc->users++;
	return loc;
}

void location_release(void *held); /* or NULL */
struct branch location_branch(struct locations *locs, struct location *loc);

static inline const char *location_line(const struct location *loc)
{
	return loc->srcline.len ? loc->srcline.at[0].line : NULL;
}

/* Adds the line and the inline chain: "include/linux/poll.h:79 in file_can_poll, from fs/...". */
void buf_srcline(struct buf *buf, const struct location *loc);

#endif
