// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>

#include "arch/x86/regs.h"
#include "compat/sched.h"
#include "filter/filter.h"

/* Bounds the time of a hit. A task that is deeper than this below the ancestor is passed over. */
#define MAX_GENERATIONS 1024

static bool set_has(const struct pid_set *set, const struct pid *pid)
{
	unsigned int i;

	for (i = 0; i < set->nr; i++)
		if (set->pids[i] == pid)
			return true;
	return false;
}

/* Having interrupts off holds off the grace period before a parent is freed, if RCU is watching. */
static bool descends(const struct filter *filter, const struct hit *hit)
{
	struct task_struct *task = current;
	unsigned int generations;

	/* Until its exec, a child still runs the ancestor's program. */
	if (task_exec_id(task) <= filter->ancestor_exec_id)
		return false;
	if (hit->kind != HIT_NORMAL)
		return true; /* or so it may be */

	for (generations = 0; task->pid && generations < MAX_GENERATIONS; generations++) {
		task = rcu_dereference_raw(task->real_parent);
		if (task_tgid(task) == filter->ancestor)
			return true;
	}
	return false;
}

static bool has_comm(const struct filter *filter)
{
	unsigned int i;

	for (i = 0; current->comm[i] == filter->comm[i]; i++)
		if (!filter->comm[i])
			return true;
	return false;
}

static bool task_passes(const struct filter *filter, const struct hit *hit)
{
	if (filter->by_comm && !has_comm(filter))
		return false;
	if (!filter_names_tasks(filter))
		return true;
	/* A task that has been reaped runs on for a moment, with no leader and no parent. */
	if (!pid_alive(current))
		return false;
	if ((filter->processes.nr || filter->threads.nr) &&
	    !set_has(&filter->processes, task_tgid(current)) &&
	    !set_has(&filter->threads, task_pid(current)))
		return false;
	return !filter->ancestor || descends(filter, hit);
}

static unsigned int errno_of(u64 result)
{
	return -result <= LBRCAP_MAX_ERRNO ? -result : 0;
}

/* An int arrives zero-extended. */
u64 filter_result(const struct hit *hit, u32 site_flags)
{
	u64 result = regs_result(hit->regs), as_int = (s32)result;
	bool may_be_int = !(site_flags & LBRCAP_SITE_LONG) && !(result >> 32);

	return site_flags & LBRCAP_SITE_INT || (may_be_int && errno_of(as_int)) ? as_int : result;
}

bool filter_passes_caller(const struct filter *filter, const struct hit *hit)
{
	return (!filter->by_cpu || test_bit(raw_smp_processor_id(), filter->cpus)) &&
	       task_passes(filter, hit);
}

/* A stepped call's task and CPU have passed at its entry. */
bool filter_passes(const struct filter *filter, const struct hit *hit, u32 site_flags)
{
	if (hit->kind == HIT_OWN)
		return false;
	if (filter->by_error && !test_bit(errno_of(filter_result(hit, site_flags)), filter->errnos))
		return false;
	return hit->path || filter_passes_caller(filter, hit);
}

void filter_add_errno(struct filter *filter, unsigned int error)
{
	filter->by_error = true;
	bitmap_set(filter->errnos, error ?: 1, error ? 1 : LBRCAP_MAX_ERRNO);
}

/* A process whose first thread has exited lives on in the others. */
static bool any_lives(const struct pid_set *set, bool are_processes)
{
	struct task_struct *task;
	bool lives = false;
	unsigned int i;

	rcu_read_lock();
	for (i = 0; i < set->nr && !lives; i++) {
		task = pid_task(set->pids[i], PIDTYPE_PID);
		lives = task && (!task->exit_state || (are_processes && !thread_group_empty(task)));
	}
	rcu_read_unlock();
	return lives;
}

bool filter_has_outlived_tasks(const struct filter *filter)
{
	return (filter->processes.nr || filter->threads.nr) &&
	       !any_lives(&filter->processes, true) && !any_lives(&filter->threads, false);
}

static void free_set(struct pid_set *set)
{
	while (set->nr)
		put_pid(set->pids[--set->nr]);
}

void filter_free(struct filter *filter)
{
	free_set(&filter->processes);
	free_set(&filter->threads);
	put_pid(filter->ancestor);
}
