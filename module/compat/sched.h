/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_SCHED_H
#define LBRCAP_COMPAT_SCHED_H

#include <linux/sched.h>

#ifdef HAVE_SCHED_HEADERS
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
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

/* It is in its last switch. */
static inline bool current_is_dead(void)
{
#ifdef HAVE_TASK_STATE_RENAMED
	return READ_ONCE(current->__state) == TASK_DEAD;
#else
	return current->state == TASK_DEAD;
#endif
}

/* And not on that of an interrupt or an exception. */
static inline bool is_on_task_stack(unsigned long addr)
{
	return addr - (unsigned long)current->stack < THREAD_SIZE;
}

/* KVM asks to be told of a task's switches for as long as the task has a virtual CPU loaded. */
static inline bool current_runs_guest(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	return !hlist_empty(&current->preempt_notifiers);
#else
	return false;
#endif
}

/* Before Linux 4.7, hash_ptr() gives pointers of one slab only a few values. */
static inline unsigned int hash_pointer(const void *pointer, unsigned int bits)
{
	return (unsigned long)pointer * 0x61c8864680b583ebUL >> (BITS_PER_LONG - bits);
}

#endif
