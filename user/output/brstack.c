// SPDX-License-Identifier: GPL-2.0
/* The syntax of "perf script -F brstack": a line for each hit, newest branch first. */
#include "output/output.h"

static void add_hit(struct output *output, const struct hit *hit)
{
	for (size_t i = 0; i < hit->nr_branches; i++) {
		struct lbrcap_branch branch = hit_branch(hit, i);
		char prediction = branch.flags & LBRCAP_BRANCH_MISPREDICTED ? 'M' : 'P';

		buf_printf(&output->buf, " 0x%llx/0x%llx/%c/%c/%c/%u/%s ", branch.from, branch.to,
			   hit->caps & LBRCAP_CAP_MISPREDICT ? prediction : '-',
			   branch.flags & LBRCAP_BRANCH_IN_TX ? 'X' : '-',
			   branch.flags & LBRCAP_BRANCH_ABORT ? 'A' : '-', branch.cycles,
			   hit->caps & LBRCAP_CAP_TYPE ? branch_type(branch.flags)->perf_name : "");
	}
	buf_char(&output->buf, '\n');
}

/* There is no syntax for any other event. */
static void brstack_event(void *output, const struct event *event)
{
	if (event->type == EVENT_HIT)
		add_hit(output, event->hit);
}

const struct sink_ops brstack_ops = { .event = brstack_event };
