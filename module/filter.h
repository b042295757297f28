/* SPDX-License-Identifier: GPL-2.0 */
/* Which hits a session wants. */
#ifndef LBRCAP_FILTER_H
#define LBRCAP_FILTER_H

#include <linux/cpumask.h>

#include "capture.h"
#include "compat/sched.h"
#include "request.h"

struct pid_set {
	unsigned int nr;
	struct pid *pids[LBRCAP_MAX_IDS];
};

/* Constant while its session is attached. */
struct filter {
	bool by_task; /* one of the next five is set */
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

/* On the hit path. Calls no kernel function. */
bool filter_passes(const struct filter *filter, const struct hit *hit, u32 site_flags);

/*
 * No session sees what any session's reader or sender does: two would feed each other. A session
 * owns one slot below LBRCAP_MAX_SESSIONS, and clears it with zeros.
 */
void filter_ignore_tasks(unsigned int slot, pid_t reader, pid_t sender);

/* Nor does it see what the CPU does while this is set. */
DECLARE_PER_CPU(bool, filter_ignore_cpu);

#endif
