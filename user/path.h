/* SPDX-License-Identifier: GPL-2.0 */
/* A history as a person reads it: oldest first, with each hop through a thunk folded away. */
#ifndef LBRCAP_PATH_H
#define LBRCAP_PATH_H

#include "places.h"

struct step {
	struct place *from, *to;
	enum flow flow; /* FLOW_NEXT if it is unknown, and FLOW_OTHER for an interrupt */
	bool mispredicted;
	bool aborted; /* a transaction */
	u32 cycles;
};

struct path {
	size_t len;
	struct step steps[LBRCAP_MAX_DEPTH];
};

void path_fold(struct path *path, const struct hit *hit, const struct trace *trace,
	       struct places *places);
const char *flow_name(enum flow flow); /* "" for FLOW_NEXT */

#endif
