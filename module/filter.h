/* SPDX-License-Identifier: GPL-2.0 */
/* Which hits a session wants. */
#ifndef LBRCAP_FILTER_H
#define LBRCAP_FILTER_H

#include <linux/cpumask.h>

#include "capture.h"
#include "compat/sched.h"
#include "own.h"

struct nl_request;

struct pid_set {
	unsigned int nr;
	struct pid *pids[LBRCAP_MAX_IDS];
};

/* Constant while its session is attached. */
struct filter {
	bool is_set; /* or it passes every hit */
	struct pid_set processes, threads;
	struct pid *ancestor;
	u64 ancestor_exec_id;
	bool by_comm;
	char comm[LBRCAP_COMM_LEN];
	bool errors_only;
	DECLARE_BITMAP(errnos, LBRCAP_MAX_ERRNO + 1);
	DECLARE_BITMAP(cpus, LBRCAP_MAX_CPUS);
};

/* @filter starts zeroed, and is to be freed after a failure too. */
int filter_init(struct filter *filter, const struct nl_request *request, struct refusal *why);
void filter_free(struct filter *filter);

bool filter_matches(const struct filter *filter, const struct hit *hit, u32 site_flags);

/* On the hit path. Calls no kernel function. */
static __always_inline bool filter_passes(const struct filter *filter, const struct hit *hit,
					  u32 site_flags)
{
	return hit->kind != HIT_OWN && !own_activity() &&
	       (!filter->is_set || filter_matches(filter, hit, site_flags));
}

#endif
