/* SPDX-License-Identifier: GPL-2.0 */
/* Steps calls, each in its own task, and makes a hit of each return. */
#ifndef LBRCAP_TRIGGER_STEPPER_H
#define LBRCAP_TRIGGER_STEPPER_H

#include "base/refusal.h"
#include "capture/hit.h"

/* Under the probe lock, for each probe that steps. */
int stepper_get(struct refusal *why);
void stepper_put(void);
void stepper_exit(void);

/* These two run at a function's entry, with interrupts off. */
bool stepper_is_in_call_of(const struct path_pool *pool);
/*
 * Returns false if this call can't be stepped. If it can, the caller sets the trap flag; should the
 * call be lost on its way, it counts in @missed.
 */
bool stepper_begin(struct probe *probe, const struct pt_regs *regs, const struct step_order *order,
		   atomic_long_t *missed);

/*
 * Under the probe lock, once no more of the probe's calls can begin. Those in progress go on at
 * full speed, and after a capture_sync() none touches the probe or its pool.
 */
void stepper_abandon(struct probe *probe);

#endif
