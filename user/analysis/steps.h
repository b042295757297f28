/* SPDX-License-Identifier: GPL-2.0 */
/* A history as a person reads it: oldest first, with each hop through a thunk folded away. */
#ifndef LBRCAP_ANALYSIS_STEPS_H
#define LBRCAP_ANALYSIS_STEPS_H

#include "symbols/location.h"

struct step {
	struct place *from, *to; /* @to is NULL for a check that a summary shows as not taken */
	enum flow flow;		 /* FLOW_NEXT if it is unknown, and FLOW_OTHER for an interrupt */
	bool mispredicted;
	bool aborted; /* a transaction */
	u32 cycles;
};

struct path {
	size_t len;
	u64 end; /* of the last straight run; 0 if unknown */
	struct step steps[LBRCAP_MAX_DEPTH + 1];
};

void path_fold(struct path *path, const struct hit *hit, const struct trace *trace,
	       struct places *places);
/* For a return, drops what came before the call. Returns whether the path begins with that. */
bool path_cut_at_entry(struct path *path, const struct hit *hit);
/* Tells apart the places of different programs at one address. */
u64 place_hash(const struct place *place);
/* Whether both have the same ends, by the same names. */
bool step_equal(const struct step *a, const struct step *b);
u64 path_hash(const struct path *path);
const char *flow_name(enum flow flow); /* "" for FLOW_NEXT */

#endif
