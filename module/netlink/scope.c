// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>
#include <linux/slab.h>

#include "compat/sched.h"
#include "netlink/scope.h"

#define MAX_THREADS 512 /* of a process. Each takes an event, made under the probe lock */

/* Takes a reference to each. Returns their number, which may be above the limit. */
static unsigned int get_tasks(struct pid *pid, bool all_threads, struct task_struct **tasks)
{
	struct task_struct *task, *thread;
	unsigned int nr = 0;

	rcu_read_lock();
	task = pid_task(pid, PIDTYPE_PID);
	if (task && !all_threads) {
		get_task_struct(task);
		tasks[nr++] = task;
	} else if (task) {
		for_each_thread(task, thread)
		{
			if (nr++ == MAX_THREADS)
				break;
			get_task_struct(thread);
			tasks[nr - 1] = thread;
		}
	}
	rcu_read_unlock();
	return nr;
}

static int follow(struct hold *hold, struct pid *pid, enum heirs heirs)
{
	struct task_struct **tasks = kcalloc(MAX_THREADS, sizeof(*tasks), GFP_KERNEL);
	unsigned int i, nr;
	int err;

	if (!tasks)
		return -ENOMEM;
	nr = get_tasks(pid, heirs != HEIRS_NONE, tasks);
	err = nr > MAX_THREADS ? -E2BIG : 0;
	for (i = 0; i < nr && i < MAX_THREADS; i++) {
		if (!err)
			err = keeper_follow(hold, tasks[i], heirs);
		if (err == -ESRCH) /* it is exiting */
			err = 0;
		put_task_struct(tasks[i]);
	}
	kfree(tasks);
	return err;
}

static int follow_set(struct hold *hold, const struct pid_set *set, enum heirs heirs)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < set->nr && !err; i++)
		err = follow(hold, set->pids[i], heirs);
	return err;
}

/* Only those that are born later inherit the ancestor's event. */
static bool has_children(struct pid *pid)
{
	struct task_struct *task;
	bool found;

	rcu_read_lock();
	task = pid_task(pid, PIDTYPE_PID);
	found = task && !list_empty(&task->children);
	rcu_read_unlock();
	return found;
}

static int follow_all(struct hold *hold, const struct filter *filter)
{
	if (!filter->processes.nr && !filter->threads.nr)
		return has_children(filter->ancestor) ? -EBUSY :
							follow(hold, filter->ancestor, HEIRS_ALL);
	return follow_set(hold, &filter->processes, HEIRS_THREADS) ?:
		       follow_set(hold, &filter->threads, HEIRS_NONE);
}

void scope_widen(struct hold *hold, const struct filter *filter)
{
	keeper_set_scope(hold, filter->by_cpu ? LBRCAP_SCOPE_CPUS : LBRCAP_SCOPE_MACHINE,
			 filter->cpus);
}

void scope_confine(struct hold *hold, const struct filter *filter)
{
	if (filter_names_tasks(filter) && !follow_all(hold, filter))
		keeper_set_scope(hold, LBRCAP_SCOPE_TASKS, NULL);
	else
		scope_widen(hold, filter);
}
