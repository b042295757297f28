/* SPDX-License-Identifier: GPL-2.0 */
/*
 * lbrcap's own activity, which no session sees: that of every reader, sender and chore. Two
 * sessions that saw each other's would feed each other.
 */
#ifndef LBRCAP_OWN_H
#define LBRCAP_OWN_H

#include <linux/percpu.h>
#include <linux/sched.h>
#include <uapi/linux/lbrcap.h>

#define OWN_BUCKETS 1024

/* A place in the list of own tasks: a reader and a sender for each session, and the chores. */
#define OWN_READER(session) (2 * (session))
#define OWN_SENDER(session) (2 * (session) + 1)
#define OWN_CHORES(queue)   (OWN_READER(LBRCAP_MAX_SESSIONS) + (queue))

/* Puts a process in its place, or 0 for none. Each place has one writer at a time. */
void own_set_task(unsigned int place, pid_t tgid);

/* Set while the CPU works for lbrcap in an interrupt. */
DECLARE_PER_CPU(bool, own_interrupt);

extern atomic_t own_buckets[OWN_BUCKETS]; /* how many own tasks have each hash */
bool own_task_is_running(void);

/* On the hit path. Calls no kernel function. */
static __always_inline bool own_activity(void)
{
	return this_cpu_read(own_interrupt) ||
	       (unlikely(atomic_read(&own_buckets[(u32)current->tgid % OWN_BUCKETS])) &&
		own_task_is_running());
}

#endif
