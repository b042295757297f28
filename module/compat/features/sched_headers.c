// SPDX-License-Identifier: GPL-2.0
/* 4.11 split <linux/sched.h>. RHEL 7 has two of the parts, which only include the whole. */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
