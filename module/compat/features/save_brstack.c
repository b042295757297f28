// SPDX-License-Identifier: GPL-2.0
/* 6.3 added a helper that attaches a branch stack to a sample. */
#include <linux/perf_event.h>

void test(struct perf_sample_data *data, struct perf_event *event, struct perf_branch_stack *stack)
{
	perf_sample_save_brstack(data, event, stack);
}
