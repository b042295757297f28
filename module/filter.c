// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>

#include "filter.h"
#include "request.h"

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
	if (!filter->processes.nr && !filter->threads.nr && !filter->ancestor)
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

bool filter_matches(const struct filter *filter, const struct hit *hit, u32 site_flags)
{
	if (!test_bit(raw_smp_processor_id(), filter->cpus))
		return false;
	if (filter->errors_only &&
	    !test_bit(result_errno(hit->regs->ax, site_flags), filter->errnos))
		return false;
	return task_passes(filter, hit);
}

/* Takes a reference, so that the filter doesn't come to mean another task with the same number. */
static int get_pid_of(u32 id, bool process, struct pid **pid, u64 *exec_id, struct refusal *why)
{
	struct task_struct *task;
	int err = 0;

	rcu_read_lock();
	*pid = find_get_pid(id);
	task = pid_task(*pid, PIDTYPE_PID);
	if (!task)
		err = refuse(why, NO_TASK, -ESRCH, "there is no %s %u",
			     process ? "process" : "thread", id);
	else if (process && !thread_group_leader(task))
		err = refuse(why, NO_TASK, -ESRCH, "%u is a thread, and not a process", id);
	else if (exec_id)
		*exec_id = task_exec_id(task);
	rcu_read_unlock();
	return err;
}

static int init_set(struct pid_set *set, const struct nlattr *attr, bool process,
		    struct refusal *why)
{
	int err = 0;

	for (; attr && !err && set->nr < nla_len(attr) / sizeof(u32); set->nr++)
		err = get_pid_of(((u32 *)nla_data(attr))[set->nr], process, &set->pids[set->nr],
				 NULL, why);
	return err;
}

static int init_errnos(struct filter *filter, const struct nlattr *attr, struct refusal *why)
{
	unsigned int i;
	u16 errno;

	if (!attr) {
		bitmap_set(filter->errnos, 1, LBRCAP_MAX_ERRNO);
		return 0;
	}
	for (i = 0; i < nla_len(attr) / sizeof(errno); i++) {
		errno = ((u16 *)nla_data(attr))[i];
		if (!errno || errno > LBRCAP_MAX_ERRNO || !filter->errors_only)
			return refuse(why, MALFORMED, -EINVAL, "can't filter by the error %u",
				      errno);
		__set_bit(errno, filter->errnos);
	}
	return 0;
}

int filter_init(struct filter *filter, const struct nl_request *request, struct refusal *why)
{
	struct nlattr *const *attrs = request->attrs;
	int err;

	if (attrs[LBRCAP_A_CPUS])
		nla_memcpy(filter->cpus, attrs[LBRCAP_A_CPUS], sizeof(filter->cpus));
	else
		bitmap_fill(filter->cpus, LBRCAP_MAX_CPUS);
	if (attrs[LBRCAP_A_COMM])
		nla_memcpy(filter->comm, attrs[LBRCAP_A_COMM], sizeof(filter->comm) - 1);
	filter->by_comm = attrs[LBRCAP_A_COMM];
	filter->errors_only = request_u32(request, LBRCAP_A_FLAGS, 0) & LBRCAP_F_ERRORS;

	err = init_errnos(filter, attrs[LBRCAP_A_ERRNOS], why);
	if (!err)
		err = init_set(&filter->processes, attrs[LBRCAP_A_PIDS], true, why);
	if (!err)
		err = init_set(&filter->threads, attrs[LBRCAP_A_TIDS], false, why);
	if (!err && attrs[LBRCAP_A_ANCESTOR])
		err = get_pid_of(nla_get_u32(attrs[LBRCAP_A_ANCESTOR]), true, &filter->ancestor,
				 &filter->ancestor_exec_id, why);
	filter->is_set = filter->processes.nr || filter->threads.nr || filter->ancestor ||
			 filter->by_comm || filter->errors_only || attrs[LBRCAP_A_CPUS];
	return err;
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
