/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trigger's handler calls. It runs in any context, NMI included, and under any lock: it
 * allocates nothing, takes no lock and wakes nobody.
 */
#ifndef LBRCAP_CAPTURE_CAPTURE_H
#define LBRCAP_CAPTURE_CAPTURE_H

#include "arch/x86/lbr.h"
#include "capture/hit.h"

/* A handler's first act, which takes no branch. Then comes capture_hit() or capture_abandon(). */
static __always_inline void capture_freeze(struct hit *hit)
{
	quiet_irq_save(&hit->irqs);
	hit->control = lbr_freeze();
	hit->args = NULL;
	hit->path = NULL;
	hit->called_at = 0;
	hit->in_debug_exception = false;
	hit->ip_follows_call = false;
}

/* Shows the hit to the probe's taps, and resumes the LBR. */
void capture_hit(struct hit *hit);
void capture_abandon(struct hit *hit);
/* For a function that has returned to hit->way_out. The taps see the stack as it was before. */
void capture_return(struct hit *hit, const struct pt_regs *after);

/* For a visit that is no hit, but leaves its branches in the LBR: a kretprobe's at the entry. */
void capture_passed(struct probe *probe, unsigned long way_out);
/* For such a visit, if the return won't be seen. */
void capture_missed(struct probe *probe);
/* For the end of single steps, such as a kprobe's. Where that is a debug exception, it stopped the
 * LBR. */
void capture_stepped(unsigned long way_out);

/* Counts time that this CPU has spent on the probe, for the overload guard. */
void capture_charge(struct probe *probe, u64 cycles);

/* May sleep. Waits for the hits in progress, and forgets the past ones. */
void capture_sync(void);

#endif
