/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_FTRACE_H
#define LBRCAP_COMPAT_FTRACE_H

#include <linux/delay.h>
#include <linux/ftrace.h>

#ifndef HAVE_FTRACE_REGS
#define ftrace_regs	       pt_regs
#define ftrace_get_regs(fregs) (fregs)
#endif

/* The flag that has ftrace call an ops directly, with no recursion guard in between. */
#ifdef HAVE_FTRACE_RECURSION_SAFE
#define FTRACE_OPS_UNGUARDED FTRACE_OPS_FL_RECURSION_SAFE
#else
#define FTRACE_OPS_UNGUARDED 0
#endif

/* The flag that keeps an ops from being registered with ftrace off, and ftrace from going off. */
#ifdef HAVE_FTRACE_PERMANENT
#define FTRACE_OPS_NEEDS_FTRACE FTRACE_OPS_FL_PERMANENT
#else
#define FTRACE_OPS_NEEDS_FTRACE 0
#endif

#define FTRACE_HAS_TRAMPOLINES IS_ENABLED(HAVE_FTRACE_TRAMPOLINES)

/* Freeing a filter this way needs memory. Old kernels don't export ftrace_free_filter(). */
static inline void ftrace_empty_filter(struct ftrace_ops *ops)
{
	unsigned int tries = 100;

	while (ftrace_set_filter(ops, NULL, 0, 1) == -ENOMEM && --tries)
		msleep(20);
}

/*
 * After unregistering an ops. RHEL 7 doesn't wait for its callbacks, which run with preemption off,
 * and before Linux 6.1 no kernel did if other tracers kept the same hooks.
 */
static inline void ftrace_wait_for_callbacks(void)
{
	kick_all_cpus_sync();
#ifdef HAVE_SYNCHRONIZE_SCHED
	synchronize_sched();
#else
	synchronize_rcu();
#endif
}

#endif
