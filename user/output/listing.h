/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions that ran between two entries of a history, as --insn prints them. */
#ifndef LBRCAP_OUTPUT_LISTING_H
#define LBRCAP_OUTPUT_LISTING_H

#include "analysis/walk.h"
#include "output/output.h"

struct listing {
	struct run run;
	bool is_known;
	size_t len;
	struct listing_line {
		u64 addr;
		char text[120];
	} lines[];
};

/* NULL where walk_run() fails. It lasts until the next call. */
const struct listing *listing_of(struct output *output, struct run run);

/* The run from @start, the newest entry's target, to the hit. */
static inline struct run run_to_hit(u64 start, const struct hit *hit)
{
	return (struct run){ start, hit->site->at == AT_RETURN ? 0 : hit_address(hit) };
}

#endif
