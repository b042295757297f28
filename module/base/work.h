/* SPDX-License-Identifier: GPL-2.0 */
/* The module's background work, whose hits are not reported. */
#ifndef LBRCAP_BASE_WORK_H
#define LBRCAP_BASE_WORK_H

#include <linux/workqueue.h>

/* The items of a queue run one at a time. A long teardown mustn't hold up the watchers. */
enum work_queue {
	WORK_TEARDOWN,
	WORK_WATCH,
	NR_WORK_QUEUES
};

struct work {
	struct delayed_work delayed;
	enum work_queue queue;
	void (*run)(void);
};

void work_dispatch(struct work_struct *item);

#define DEFINE_WORK(name, in_queue, function)                                                    \
	struct work name = { .delayed =                                                          \
				     __DELAYED_WORK_INITIALIZER(name.delayed, work_dispatch, 0), \
			     .queue = in_queue,                                                  \
			     .run = function }

int work_init(void);
void work_exit(void);

/* In any context but NMI. */
void work_run_soon(struct work *work);
void work_run_after(struct work *work, unsigned long delay);

/* These wait for items, which take the probe lock. */
void work_flush_teardowns(void);
void work_cancel(struct work *work);

#endif
