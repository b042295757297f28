/* SPDX-License-Identifier: GPL-2.0 */
/* A rate limit bounds the reads of the LBR but not the traps. The guard bounds those. */
#ifndef LBRCAP_GUARD_H
#define LBRCAP_GUARD_H

#include <linux/time.h>

/* One CPU's share of a rate limit. */
struct rate_limit {
	u64 window_end;
	u32 left;
};

static __always_inline bool rate_allows(struct rate_limit *limit, u32 rate, u64 now)
{
	if (unlikely(now >= limit->window_end)) {
		limit->window_end = now + NSEC_PER_SEC;
		limit->left = rate;
	}
	if (!limit->left)
		return false;
	limit->left--;
	return true;
}

/* Has the guard watch, for as long as there is a guarded tap. */
void guard_wake(void);
void guard_exit(void);

#endif
