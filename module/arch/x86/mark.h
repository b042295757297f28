/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A mark is a few branches of the module's own, taken just after the LBR has resumed. A narrow
 * filter hides the gap in the LBR, but lets one of these through, and a later hit stops there.
 */
#ifndef LBRCAP_ARCH_X86_MARK_H
#define LBRCAP_ARCH_X86_MARK_H

#include <linux/perf_event.h>

static inline bool branch_filter_is_indirect(u32 filter)
{
	return !(filter &
		 (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_CALL |
		  PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN));
}

int mark_init(void);

/* In any context. */
void mark_leave(u32 filter);
bool mark_has(unsigned long addr);

#endif
