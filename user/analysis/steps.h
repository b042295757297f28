/* SPDX-License-Identifier: GPL-2.0 */
/* A history as a person reads it: oldest first, with the branches through a thunk as one step. */
#ifndef LBRCAP_ANALYSIS_STEPS_H
#define LBRCAP_ANALYSIS_STEPS_H

#include "symbols/location.h"

struct step {
	struct location *from, *to; /* @to is NULL for a check that a summary shows as not taken */
	enum flow flow;	 /* FLOW_NEXT if it is unknown, and FLOW_OTHER for an interrupt */
	bool aborted;	 /* a transaction */
	bool is_skipped; /* in a stepped call: all from here to a return ran unseen */
	u32 cycles;
	u64 mispredicted; /* how often: a summary adds up the hits of a path */

	/* A summary fills these in. */
	bool is_local;	 /* it stays in its function */
	u64 falls_until; /* the straight run after it ends here; 0 if unknown */
};

struct path {
	VECTOR(struct step); /* first, so that AUTO_FREE works on a path */
	u64 end;	     /* of the last straight run; 0 if unknown */
	bool is_whole;	     /* it begins with the call of the function that returns */
};

struct path path_of(const struct hit *hit, struct locations *locs);
/* For a return, drops what came before the call. */
void path_cut_at_entry(struct path *path, const struct hit *hit);
/* Tells apart the locations of different programs at one address. */
u64 location_hash(const struct location *loc);
/* Whether the steps from @first on have the same ends, by the same names. */
bool path_equal(const struct path *a, const struct path *b, size_t first);
u64 path_hash(const struct path *path);

#endif
