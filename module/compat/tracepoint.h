/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_TRACEPOINT_H
#define LBRCAP_COMPAT_TRACEPOINT_H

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
struct tracepoint_search {
	const char *name;
	struct tracepoint *found;
};

static inline void tracepoint_match(struct tracepoint *tracepoint, void *data)
{
	struct tracepoint_search *search = data;

	if (strcmp(tracepoint->name, search->name) == 0)
		search->found = tracepoint;
}

/* What tracepoint_probe_register() takes for one of vmlinux's; NULL if there is none. */
static inline struct tracepoint *tracepoint_named(const char *name)
{
	struct tracepoint_search search = { name };

	for_each_kernel_tracepoint(tracepoint_match, &search);
	return search.found;
}
#else
#define tracepoint_named(name) (name)
#endif

#endif
