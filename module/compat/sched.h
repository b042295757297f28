/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_SCHED_H
#define LBRCAP_COMPAT_SCHED_H

#include <linux/sched.h>

#ifdef HAVE_SCHED_HEADERS
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#endif

/* A task inherits this number, and each exec raises it. */
static inline u64 task_exec_id(const struct task_struct *task)
{
#ifdef HAVE_TASK_EXEC_ID
	return task->self_exec_id;
#else
	return task->task_struct_rh->self_exec_id;
#endif
}

#endif
