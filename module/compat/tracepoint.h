/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_TRACEPOINT_H
#define LBRCAP_COMPAT_TRACEPOINT_H

#include <linux/delay.h>
#include <linux/hardirq.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

/* Defines a probe for sched_switch that calls @handler(is_preempted, prev, next). */
#ifdef HAVE_SWITCH_WITHOUT_PREEMPT
#define DEFINE_SWITCH_PROBE(name, handler)                                               \
	static void name(void *data, struct task_struct *prev, struct task_struct *next) \
	{                                                                                \
		handler(preempt_count() & PREEMPT_ACTIVE, prev, next);                   \
	}
#else
#define DEFINE_SWITCH_PROBE(name, handler)                                        \
	static void name(void *data, bool is_preempted, struct task_struct *prev, \
			 struct task_struct *next)                                \
	{                                                                         \
		handler(is_preempted, prev, next);                                \
	}
#endif

#ifdef HAVE_TRACEPOINT_LIST
#ifndef HAVE_TRACEPOINT_OFFSETS
#define tracepoint_ptr_deref(entry) (*(entry))
#endif

struct tracepoint_search {
	struct notifier_block nb;
	const char *name;
	struct tracepoint *found;
	unsigned int count;
};

static inline void tracepoint_match(struct tracepoint *tracepoint, void *data)
{
	struct tracepoint_search *search = data;

	if (strcmp(tracepoint->name, search->name) == 0 && search->found != tracepoint) {
		search->found = tracepoint;
		search->count++;
	}
}

static inline int tracepoint_match_module(struct notifier_block *nb, unsigned long state,
					  void *data)
{
	struct module *mod = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; mod->state != MODULE_STATE_GOING && i < mod->num_tracepoints; i++)
		tracepoint_match(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]),
				 container_of(nb, struct tracepoint_search, nb));
	return NOTIFY_DONE;
}

/* Returns how many have that name. A new notifier is told of every module that is there. */
static inline unsigned int tracepoint_find(const char *name, unsigned long *addr)
{
	struct tracepoint_search search = { .nb.notifier_call = tracepoint_match_module,
					    .name = name };
	unsigned int count;

	for_each_kernel_tracepoint(tracepoint_match, &search);
	register_tracepoint_module_notifier(&search.nb);
	count = search.count;
	*addr = (unsigned long)search.found;
	unregister_tracepoint_module_notifier(&search.nb); /* which tells of them all again */
	return count;
}

/* What tracepoint_probe_register() takes. */
#define tracepoint_key(addr, name) ((struct tracepoint *)(addr))

/* The same for one of vmlinux's; NULL if there is none. */
static inline struct tracepoint *tracepoint_named(const char *name)
{
	struct tracepoint_search search = { .name = name };

	for_each_kernel_tracepoint(tracepoint_match, &search);
	return search.found;
}
#else
/* Such a kernel takes any name, and waits for a tracepoint to come that has it. */
#define tracepoint_find(name, addr) 1
#define tracepoint_key(addr, name)  (name)
#define tracepoint_named(name)	    (name)
#endif

/* Ahead of other probes, whose branches would use up the LBR. */
#ifdef HAVE_TRACEPOINT_PRIORITY
#define KERNEL_ORDERS_TRACEPOINT_PROBES true
#define tracepoint_add_first(key, probe, data) \
	tracepoint_probe_register_prio(key, probe, data, INT_MAX)
#else
#define KERNEL_ORDERS_TRACEPOINT_PROBES false
#define tracepoint_add_first		tracepoint_probe_register
#endif

/* Before Linux 5.12 it needs memory for the list of the other probes. */
#define tracepoint_remove(key, probe, data)                                      \
	do {                                                                     \
		while (tracepoint_probe_unregister(key, probe, data) == -ENOMEM) \
			msleep(10);                                              \
	} while (0)

#endif
