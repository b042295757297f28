/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate is a kprobe on a function of the module's own. Calling that function runs code as a
 * kprobe's handler, and so under the kernel's rule that no kprobe runs inside another. The state
 * behind that rule isn't exported.
 */
#ifndef LBRCAP_PROBE_GATE_H
#define LBRCAP_PROBE_GATE_H

#include <linux/kprobes.h>

/* Under the probe lock. */
int gate_register(void);
void gate_unregister(void);
void gate_exit(void);

/*
 * With interrupts off, in any context. Runs the pre-handler of @kp, unless that is NULL, on @regs.
 * Returns false instead if the kernel would have skipped a kprobe here, or has kprobes turned off.
 */
bool gate_pass(struct kprobe *kp, struct pt_regs *regs);

#endif
