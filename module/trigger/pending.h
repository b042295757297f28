/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls that each task is in, and whose returns are awaited: a stack for each task.
 *
 * Only the task itself changes its stack, or the CPU that is switching to it, with interrupts off
 * and never in an NMI.
 */
#ifndef LBRCAP_PENDING_H
#define LBRCAP_PENDING_H

#include <linux/sched.h>

#include "capture/hit.h"

struct pending_call {
	struct task_struct *task; /* NULL while this is free */
	struct probe *probe;	  /* NULL once that is gone */
	struct pending_call *outer;
	unsigned long sp, return_address; /* as the return will leave them */
	u64 called_at;
	u64 args[LBRCAP_NR_ARGS];
};

struct pending_call *pending_innermost(const struct task_struct *task);
/* For the current task, to be filled in. NULL if there is no room. */
struct pending_call *pending_push(void);
/* Takes a task's innermost call, and returns the next. */
struct pending_call *pending_pop(struct pending_call *call);

/* Under the attach lock. */
int pending_init(void);
/* Under the probe lock. */
void pending_free(void);
void pending_abandon(struct probe *probe);

#endif
