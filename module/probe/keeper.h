/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A keeper is a perf event that has the kernel's own driver turn the LBR on and set its branch
 * filter. A CPU has one such filter, so all of lbrcap's users share it.
 *
 * The driver wipes an LBR that is on at each context switch, which takes up to a hundred MSR
 * writes. So a user's hold begins with a keeper on every CPU, as the self-test needs, and is then
 * confined to the CPUs or the tasks that the user wants. All but the parsing is under the probe
 * lock.
 */
#ifndef LBRCAP_KEEPER_H
#define LBRCAP_KEEPER_H

#include "capture/cpu.h"

struct hold {
	bool is_guarded; /* an overload would end its user */

	enum lbrcap_scope scope;
	bool has_made_way; /* it was for tasks, until another hold came. Its user may clear this */
	const unsigned long *cpus;
	struct list_head followers; /* the keepers of tasks */
	struct list_head node;
};

/* Which new tasks get a followed task's keeper. */
enum heirs {
	HEIRS_NONE,
	HEIRS_THREADS,
	HEIRS_ALL,
};

int keeper_parse_filter(u64 branch_sample_type, u32 *filter, struct refusal *why);
int keeper_refuse_filter(struct refusal *why);

int keeper_get(struct hold *hold, u32 filter, struct refusal *why);
void keeper_put(struct hold *hold);
bool keeper_is_shared(void);
bool keeper_can_narrow(void);

/* While the scope is the machine: gives a task keepers of its own. */
int keeper_follow(struct hold *hold, struct task_struct *task, enum heirs heirs);
/* LBRCAP_SCOPE_CPUS takes a bitmap, which has to last. Any but tasks drops the followers. */
void keeper_set_scope(struct hold *hold, enum lbrcap_scope scope, const unsigned long *cpus);

/* Whether each of the CPU's context switches pays for this hold. */
bool hold_covers(const struct hold *hold, int cpu);
/* Whether they pay for some, and only for guarded ones. */
bool keeper_is_guarded_on(int cpu);

#endif
