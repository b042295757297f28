// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/lbr.h"
#include "capture/history.h"
#include "compat/perf_event.h"
#include "perf/sample.h"

#define NR_HARDWARE_TYPES 16

/* Too big for the stack of a debug exception. Hits that sample don't nest. */
struct scratch {
	struct pt_regs regs;
	struct lbrcap_branch branches[LBRCAP_MAX_DEPTH];
	u64 stack[(sizeof(struct perf_branch_stack) +
		   LBRCAP_MAX_DEPTH * sizeof(struct perf_branch_entry)) /
		  sizeof(u64)];
};

/* Not static per-CPU data, of which all modules together get 8 KiB. */
static struct scratch __percpu *scratches;

static const u8 perf_types[NR_HARDWARE_TYPES] = {
	[LBRCAP_TYPE_COND] = PERF_BR_COND,   [LBRCAP_TYPE_IND_JUMP] = PERF_BR_IND,
	[LBRCAP_TYPE_JUMP] = PERF_BR_UNCOND, [LBRCAP_TYPE_IND_CALL] = PERF_BR_IND_CALL,
	[LBRCAP_TYPE_CALL] = PERF_BR_CALL,   [LBRCAP_TYPE_RETURN] = PERF_BR_RET,
};

static void convert_branch(struct perf_branch_entry *entry, const struct lbrcap_branch *branch)
{
	u32 caps = lbr.about.caps;

	memset(entry, 0, sizeof(*entry));
	entry->from = branch->from;
	entry->to = branch->to;
	if (caps & LBRCAP_CAP_MISPREDICT) {
		entry->mispred = !!(branch->flags & LBRCAP_BRANCH_MISPREDICTED);
		entry->predicted = !entry->mispred;
	}
	if (caps & LBRCAP_CAP_TSX) {
		entry->in_tx = !!(branch->flags & LBRCAP_BRANCH_IN_TX);
		entry->abort = !!(branch->flags & LBRCAP_BRANCH_ABORT);
	}
	if (caps & LBRCAP_CAP_CYCLES)
		entry->cycles = branch->cycles;
	if (caps & LBRCAP_CAP_TYPE)
		branch_entry_set_type(entry, perf_types[LBRCAP_BRANCH_TYPE(branch->flags)]);
}

static struct perf_branch_stack *branch_stack(struct scratch *scratch, struct hit *hit)
{
	struct perf_branch_stack *stack = (void *)scratch->stack;
	unsigned int i;

	stack->nr = hit_history(hit, scratch->branches, lbr.about.depth);
	for (i = 0; i < stack->nr; i++)
		convert_branch(&stack->entries[i], &scratch->branches[i]);
	return stack;
}

/*
 * perf_event_overflow() isn't exported. Its last step is: the core has pointed overflow_handler at
 * the function that writes a whole sample, and wakes the reader through an irq_work.
 */
static void sample_output(struct perf_event *event, struct hit *hit, u64 period)
{
	struct scratch *scratch = this_cpu_ptr(scratches);
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, period);
	if (has_branch_stack(event))
		sample_set_branches(&data, event, branch_stack(scratch, hit));
	hit_regs(hit, &scratch->regs);
	READ_ONCE(event->overflow_handler)(event, &data, &scratch->regs);
}

/* hw.prev_count holds the hits since the last sample, which become the next one's period. */
u64 sample_count(struct perf_event *event)
{
	local64_inc(&event->count);
	return is_sampling_event(event) ? local64_inc_return(&event->hw.prev_count) : 0;
}

void sample_hit(struct perf_event *event, struct hit *hit, bool may_sample)
{
	u64 period = sample_count(event);

	if (!period || hit->kind != HIT_NORMAL ||
	    (event->attr.freq ? !may_sample : period < event->hw.sample_period))
		return;
	local64_sub(period, &event->hw.prev_count);
	sample_output(event, hit, period);
}

int __init sample_init(void)
{
	scratches = alloc_percpu(struct scratch);
	return scratches ? 0 : -ENOMEM;
}

void sample_exit(void)
{
	free_percpu(scratches);
}
