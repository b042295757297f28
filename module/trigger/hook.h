/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Callbacks on ftrace's hook, the call at the start of a traceable function. Under the probe lock.
 *
 * Each change to a live ftrace_ops makes the kernel go over every traceable function. So hooks are
 * gathered in a batch, an ops that isn't live yet, and then all armed in one go.
 */
#ifndef LBRCAP_TRIGGER_HOOK_H
#define LBRCAP_TRIGGER_HOOK_H

#include <linux/rculist.h>

#include "compat/ftrace.h"
#include "base/refusal.h"
#include "capture/hit.h"

#define HOOK_BUCKETS 1024

/* The hooks that have one callback. */
struct hook_table {
	ftrace_func_t func;
	struct hook_batch *filling;
	struct hlist_head buckets[HOOK_BUCKETS];
};

struct hook {
	struct hlist_node node;
	unsigned long ip;
	struct ftrace_ops *ops; /* its batch's */
};

int hook_add(struct hook_table *table, struct hook *hook, unsigned long ip, struct refusal *why);
/* Arms the hook's whole batch. After a failure the hook is still to be removed. */
int hook_arm(struct hook *hook, struct refusal *why);

/* For a probe that is a hook: whether another tracer is on it too. In a hit. */
bool hook_has_company(const struct probe *probe);

/* To remove hooks, disable them all and then release each, which may yield the lock. */
void hook_disable(struct hook *hook);
void hook_release(struct hook *hook);

static __always_inline struct hlist_head *hook_bucket(struct hook_table *table, unsigned long ip)
{
	return &table->buckets[(ip >> 4) % HOOK_BUCKETS]; /* functions are aligned */
}

/* For the callback, with interrupts off. NULL if the hook has been disabled. */
static __always_inline struct hook *hook_find(struct hook_table *table, unsigned long ip,
					      const struct ftrace_ops *ops)
{
	struct hook *hook;

	hlist_for_each_entry_rcu_notrace(hook, hook_bucket(table, ip), node)
		if (likely(hook->ip == ip && hook->ops == ops))
			return hook;
	return NULL;
}

#endif
