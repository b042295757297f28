/* SPDX-License-Identifier: GPL-2.0 */
/* Which hits a user wants: by task, CPU and result. */
#ifndef LBRCAP_FILTER_FILTER_H
#define LBRCAP_FILTER_FILTER_H

#include <linux/bitmap.h>

#include "capture/hit.h"

/* Each with a reference, so that it doesn't come to mean another task with the same number. */
struct pid_set {
	unsigned int nr;
	struct pid *pids[LBRCAP_MAX_IDS];
};

/* Constant while its taps are started. Zeroed, it passes every hit. */
struct filter {
	struct pid_set processes, threads;
	struct pid *ancestor;
	u64 ancestor_exec_id;
	bool by_comm, by_cpu, by_error;
	char comm[LBRCAP_COMM_LEN];
	DECLARE_BITMAP(cpus, LBRCAP_MAX_CPUS);
	DECLARE_BITMAP(errnos, LBRCAP_MAX_ERRNO + 1);
};

/* Passes the returns with this error too, or with 0 those with any error. */
void filter_add_errno(struct filter *filter, unsigned int error);
void filter_free(struct filter *filter);
/* Whether it names processes or threads, and all of them have exited. */
bool filter_has_outlived_tasks(const struct filter *filter);

/* In a hit. Calls no kernel function. @site_flags give the result's type. */
bool filter_passes(const struct filter *filter, const struct hit *hit, u32 site_flags);
/* The same for the task and the CPU alone. */
bool filter_passes_caller(const struct filter *filter, const struct hit *hit);

/* A return's result, in 64 bits. */
u64 filter_result(const struct hit *hit, u32 site_flags);

static inline bool filter_names_tasks(const struct filter *filter)
{
	return filter->processes.nr || filter->threads.nr || filter->ancestor;
}

#endif
