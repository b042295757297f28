// SPDX-License-Identifier: GPL-2.0
#include "chore.h"
#include "own.h"

static struct workqueue_struct *queue;

void chore_work(struct work_struct *work)
{
	own_set_task(OWN_CHORES, current->tgid);
	container_of(work, struct chore, work.work)->run();
	own_set_task(OWN_CHORES, 0);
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
