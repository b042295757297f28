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

#endif
