// SPDX-License-Identifier: GPL-2.0
/* 5.14 renamed a task's "state". */
#include <linux/sched.h>

const size_t test = offsetof(struct task_struct, __state);
