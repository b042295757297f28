// SPDX-License-Identifier: GPL-2.0
#include "base/work.h"
#include "base/own.h"

static struct workqueue_struct *queues[NR_WORK_QUEUES];

void work_dispatch(struct work_struct *item)
{
	struct work *work = container_of(item, struct work, delayed.work);

	own_set_task(OWN_WORKER(work->queue), current->tgid);
	work->run();
	own_set_task(OWN_WORKER(work->queue), 0);
}

void work_run_soon(struct work *work)
{
	mod_delayed_work(queues[work->queue], &work->delayed, 0);
}

void work_run_after(struct work *work, unsigned long delay)
{
	queue_delayed_work(queues[work->queue], &work->delayed, delay);
}

void work_cancel(struct work *work)
{
	cancel_delayed_work_sync(&work->delayed);
}

void work_flush_teardowns(void)
{
	flush_workqueue(queues[WORK_TEARDOWN]);
}

int __init work_init(void)
{
	BUILD_BUG_ON(NR_WORK_QUEUES > OWN_NR_WORKERS);
	/* With a high priority, because they have to get through an overload. */
	queues[WORK_TEARDOWN] = alloc_ordered_workqueue("lbrcap_teardown", WQ_HIGHPRI);
	queues[WORK_WATCH] = alloc_ordered_workqueue("lbrcap_watch", WQ_HIGHPRI);
	if (queues[WORK_TEARDOWN] && queues[WORK_WATCH])
		return 0;
	work_exit();
	return -ENOMEM;
}

void work_exit(void)
{
	enum work_queue queue;

	for (queue = 0; queue < NR_WORK_QUEUES; queue++)
		if (queues[queue])
			destroy_workqueue(queues[queue]);
}
