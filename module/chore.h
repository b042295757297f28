/* SPDX-License-Identifier: GPL-2.0 */
/* The module's background work, whose hits are not reported. */
#ifndef LBRCAP_CHORE_H
#define LBRCAP_CHORE_H

#include <linux/workqueue.h>

/* The chores of a queue run one at a time. A long teardown mustn't hold up the watchers. */
enum chore_queue {
	CHORES_TEARDOWN,
	CHORES_WATCH,
	NR_CHORE_QUEUES
};

struct chore {
	struct delayed_work work;
	enum chore_queue queue;
	void (*run)(void);
};

void chore_work(struct work_struct *work);

#define DEFINE_CHORE(name, in_queue, function)                                              \
	struct chore name = { .work = __DELAYED_WORK_INITIALIZER(name.work, chore_work, 0), \
			      .queue = in_queue,                                            \
			      .run = function }

int chores_init(void);
void chores_exit(void);

/* In any context but NMI. */
void chore_run_soon(struct chore *chore);
void chore_run_after(struct chore *chore, unsigned long delay);

/* These wait for chores, which take the probe lock. */
void chores_flush(void); /* of teardowns */
void chore_cancel(struct chore *chore);

#endif
