/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_PERF_EVENT_H
#define LBRCAP_COMPAT_PERF_EVENT_H

#include <linux/delay.h>
#include <linux/perf_event.h>

#ifndef HAVE_BRANCH_NO_FLAGS
#define PERF_SAMPLE_BRANCH_NO_FLAGS  0
#define PERF_SAMPLE_BRANCH_NO_CYCLES 0
#endif

#ifdef HAVE_BRANCH_TYPES
#define branch_entry_set_type(entry, value) ((entry)->type = (value))
#else
#define PERF_SAMPLE_BRANCH_TYPE_SAVE	    0
#define branch_entry_set_type(entry, value) ((void)(value))
enum {
	PERF_BR_COND,
	PERF_BR_UNCOND,
	PERF_BR_IND,
	PERF_BR_CALL,
	PERF_BR_IND_CALL,
	PERF_BR_RET
};
#endif

#ifndef HAVE_BRANCH_HW_INDEX
#define PERF_SAMPLE_BRANCH_HW_INDEX 0
#endif

/* A software PMU has no use for the address of a counter. */
#ifdef HAVE_PMU_PRIVATE
#define event_private(event) ((event)->pmu_private)
#else
#define event_private(event) (*(void **)&(event)->hw.event_base)
#endif

/* Old kernels drop these, and then one event that has ended stops the others. */
static inline void event_inherit_caps(struct perf_event *event)
{
#ifdef HAVE_EVENT_CAPS
	event->event_caps = event->parent->event_caps;
#endif
}

/*
 * Whether perf has locked the context of the event's leader around event_init(), as it does from
 * Linux 4.0 to 4.16. Anyone else lets go of that lock soon.
 */
static inline bool event_init_holds_context(const struct perf_event *event)
{
	bool is_locked = event->group_leader != event;
	unsigned int tries;

	for (tries = 0; is_locked && tries < 20; tries++) {
		usleep_range(1000 * tries, 2000 * tries);
		rcu_read_lock();
		is_locked = mutex_is_locked(&READ_ONCE(event->group_leader->ctx)->mutex);
		rcu_read_unlock();
	}
	return is_locked;
}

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
