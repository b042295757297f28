/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_FILTER_RATE_H
#define LBRCAP_FILTER_RATE_H

#include <linux/time.h>

/* One CPU's share of a rate limit. */
struct rate_limit {
	u64 window_end;
	u32 left;
};

static inline bool rate_allows(struct rate_limit *limit, u32 rate, u64 now)
{
	if (now >= limit->window_end) {
		limit->window_end = now + NSEC_PER_SEC;
		limit->left = rate;
	}
	if (!limit->left)
		return false;
	limit->left--;
	return true;
}

#endif
