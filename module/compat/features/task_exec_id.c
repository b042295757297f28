// SPDX-License-Identifier: GPL-2.0
/* RHEL 8 moved this field out of the task, to widen it within its ABI. */
#include <linux/sched.h>

const size_t test = offsetof(struct task_struct, self_exec_id);
