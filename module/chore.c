// SPDX-License-Identifier: GPL-2.0
#include "chore.h"
#include "own.h"

static struct workqueue_struct *queues[NR_CHORE_QUEUES];

void chore_work(struct work_struct *work)
{
	struct chore *chore = container_of(work, struct chore, work.work);

	own_set_task(OWN_CHORES(chore->queue), current->tgid);
	chore->run();
	own_set_task(OWN_CHORES(chore->queue), 0);
}

void chore_run_soon(struct chore *chore)
{
	mod_delayed_work(queues[chore->queue], &chore->work, 0);
}

void chore_run_after(struct chore *chore, unsigned long delay)
{
	queue_delayed_work(queues[chore->queue], &chore->work, delay);
}

void chore_cancel(struct chore *chore)
{
	cancel_delayed_work_sync(&chore->work);
}

void chores_flush(void)
{
	flush_workqueue(queues[CHORES_TEARDOWN]);
}

int __init chores_init(void)
{
	/* With a high priority, because they have to get through an overload. */
	queues[CHORES_TEARDOWN] = alloc_ordered_workqueue("lbrcap_teardown", WQ_HIGHPRI);
	queues[CHORES_WATCH] = alloc_ordered_workqueue("lbrcap_watch", WQ_HIGHPRI);
	if (queues[CHORES_TEARDOWN] && queues[CHORES_WATCH])
		return 0;
	chores_exit();
	return -ENOMEM;
}

void chores_exit(void)
{
	enum chore_queue queue;

	for (queue = 0; queue < NR_CHORE_QUEUES; queue++)
		if (queues[queue])
			destroy_workqueue(queues[queue]);
}
