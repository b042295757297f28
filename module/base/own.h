/* SPDX-License-Identifier: GPL-2.0 */
/*
 * lbrcap's own activity, which no session sees: that of every reader, sender and work item. Two
 * sessions that saw each other's would feed each other.
 */
#ifndef LBRCAP_BASE_OWN_H
#define LBRCAP_BASE_OWN_H

#include <linux/percpu.h>
#include <linux/sched.h>
#include <uapi/linux/lbrcap.h>

/* The slots of the list of own tasks: the workers, and a reader and a sender for each session. */
#define OWN_NR_WORKERS	    2
#define OWN_WORKER(queue)   (queue)
#define OWN_READER(session) (OWN_NR_WORKERS + 2 * (session))
#define OWN_SENDER(session) (OWN_READER(session) + 1)

/* Puts a process in its slot, or 0 for none. Each slot has one writer at a time. */
void own_set_task(unsigned int slot, pid_t tgid);

/* Set while the CPU works for lbrcap in an interrupt. */
DECLARE_PER_CPU(bool, own_interrupt);

/* The clock of the hits, for a handler that is outside one. With preemption off. */
u64 own_read_clock(void);

/* In a hit. Calls no kernel function. */
bool own_activity(void);

#endif
