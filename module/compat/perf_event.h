/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_PERF_EVENT_H
#define LBRCAP_COMPAT_PERF_EVENT_H

#include <linux/perf_event.h>

#ifndef HAVE_BRANCH_HW_INDEX
#define PERF_SAMPLE_BRANCH_HW_INDEX 0
#endif

static inline void event_lose_sample(struct perf_event *event)
{
#ifdef HAVE_LOST_SAMPLES
	atomic64_inc(&event->lost_samples);
#endif
}

/* May lower stack->nr. */
static inline void sample_set_branches(struct perf_sample_data *data, struct perf_event *event,
				       struct perf_branch_stack *stack)
{
#ifdef HAVE_BRANCH_HW_INDEX
	stack->hw_idx = -1ULL;
#endif
#if defined(HAVE_SAVE_BRSTACK_COUNTERS)
	perf_sample_save_brstack(data, event, stack, NULL);
#elif defined(HAVE_SAVE_BRSTACK)
	perf_sample_save_brstack(data, event, stack);
#elif defined(HAVE_SAMPLE_FLAGS)
	data->br_stack = stack;
	data->sample_flags |= PERF_SAMPLE_BRANCH_STACK;
#else
	data->br_stack = stack;
#endif
}

/* Of the task's hardware events; NULL if it has none. */
static inline struct perf_event_context *task_hardware_context(struct task_struct *task)
{
#ifdef HAVE_PERF_ONE_CONTEXT
	return rcu_dereference_raw(task->perf_event_ctxp);
#else
	return rcu_dereference_raw(task->perf_event_ctxp[perf_hw_context]);
#endif
}

/* Without the feature, new processes inherit the event too. */
static inline void attr_inherit_by_threads(struct perf_event_attr *attr)
{
	attr->inherit = 1;
#ifdef HAVE_INHERIT_THREAD
	attr->inherit_thread = 1;
#endif
}

/* Where attr.config names one PMU of a hybrid CPU. Kernels without those don't define it. */
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif

#endif
