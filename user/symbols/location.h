/* SPDX-License-Identifier: GPL-2.0 */
/* All that is known about an address, worked out once. */
#ifndef LBRCAP_SYMBOLS_LOCATION_H
#define LBRCAP_SYMBOLS_LOCATION_H

#include "model/hit.h"
#include "symbols/debuginfo.h"
#include "symbols/insn.h"

/* Every string is plain text. */
struct place {
	u64 addr;
	u64 id;	      /* never used again, so that others can keep what they know of it by this */
	u64 function; /* its start, in the kernel */
	u64 mapping;  /* identifies the process's mapping that named it */
	u32 pid;      /* 0 in the kernel */
	unsigned int users;

	char *label;  /* "function+0x1c" if it is named, or else the bare address */
	char *module; /* or a process's file; NULL for the kernel itself */
	struct source source;
	enum role role;
	bool is_named;

	bool has_branch; /* place_branch() has filled in the next */
	struct branch branch;
};

struct places {
	struct kernel *kernel;
	struct mappings *mappings; /* NULL unless user addresses are to be named */
	struct table cache;
	u64 last_id;
};

/* These results last until the next hit or places_forget(), unless held. */
struct place *places_get(struct places *places, u64 addr);
/* The same, but a user address is named as the hit's process had it mapped. */
struct place *places_in_hit(struct places *places, const struct hit *hit, u64 addr);
/* A frame's source line is that of its call, and not that of the return address after it. */
struct place *places_stack_call(struct places *places, const struct hit *hit, size_t frame);
/* Enters what a recording knows: the name of a user address, or a source line, which it takes. */
void places_learn(struct places *places, u64 addr, u32 pid, const char *label, const char *module,
		  struct source *source);
bool places_are_many(const struct places *places);
void places_forget(struct places *places);

static inline struct place *place_hold(struct place *place)
{
	place->users++;
	return place;
}

void place_release(void *held); /* or NULL */
struct branch place_branch(struct places *places, struct place *place);

static inline const char *place_line(const struct place *place)
{
	return place->source.len ? place->source.at[0].line : NULL;
}

/* Adds the line and the inline chain: "include/linux/poll.h:79 in file_can_poll, from fs/...". */
void buf_source(struct buf *buf, const struct place *place);

#endif
