// SPDX-License-Identifier: GPL-2.0
/* 6.8 gave that helper an argument for branch counters. */
#include <linux/perf_event.h>

void test(struct perf_sample_data *data, struct perf_event *event, struct perf_branch_stack *stack)
{
	perf_sample_save_brstack(data, event, stack, NULL);
}
