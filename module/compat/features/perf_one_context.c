// SPDX-License-Identifier: GPL-2.0
/* Since 6.2 a task has one perf context, and not one for each class of PMU. */
#include <linux/sched.h>

void test(struct task_struct *task)
{
	task->perf_event_ctxp = NULL;
}
