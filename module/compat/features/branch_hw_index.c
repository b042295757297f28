// SPDX-License-Identifier: GPL-2.0
/* 5.7 added an index to the branch stack. */
#include <linux/perf_event.h>

const size_t test = offsetof(struct perf_branch_stack, hw_idx);
