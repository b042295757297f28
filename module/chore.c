// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "chore.h"

static struct workqueue_struct *queue;
struct task_struct *chore_task;

void chore_work(struct work_struct *work)
{
	WRITE_ONCE(chore_task, current);
	container_of(work, struct chore, work.work)->run();
	WRITE_ONCE(chore_task, NULL);
}

void chore_run_soon(struct chore *chore)
{
	mod_delayed_work(queue, &chore->work, 0);
}

void chore_run_after(struct chore *chore, unsigned long delay)
{
	queue_delayed_work(queue, &chore->work, delay);
}

void chore_cancel(struct chore *chore)
{
	cancel_delayed_work_sync(&chore->work);
}

void chores_flush(void)
{
	flush_workqueue(queue);
}

int __init chores_init(void)
{
	/* With a high priority, because the overload guard has to get through an overload. */
	queue = alloc_ordered_workqueue("lbrcap", WQ_HIGHPRI);
	return queue ? 0 : -ENOMEM;
}

void chores_exit(void)
{
	destroy_workqueue(queue);
}
