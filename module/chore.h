/* SPDX-License-Identifier: GPL-2.0 */
/* The module's background work. Chores run one at a time, and their hits are not reported. */
#ifndef LBRCAP_CHORE_H
#define LBRCAP_CHORE_H

#include <linux/workqueue.h>

struct chore {
	struct delayed_work work;
	void (*run)(void);
};

void chore_work(struct work_struct *work);

#define DEFINE_CHORE(name, function)                                                        \
	struct chore name = { .work = __DELAYED_WORK_INITIALIZER(name.work, chore_work, 0), \
			      .run = function }

int chores_init(void);
void chores_exit(void);

/* In any context but NMI. */
void chore_run_soon(struct chore *chore);
void chore_run_after(struct chore *chore, unsigned long delay);

/* These wait for chores, which take the probe lock. */
void chores_flush(void);
void chore_cancel(struct chore *chore);

#endif
