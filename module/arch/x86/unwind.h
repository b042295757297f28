/* SPDX-License-Identifier: GPL-2.0 */
/* Both write up to LBRCAP_MAX_STACK addresses, innermost first, and return their number. */
#ifndef LBRCAP_ARCH_X86_UNWIND_H
#define LBRCAP_ARCH_X86_UNWIND_H

#include <linux/ptrace.h>

/* From @regs. A function has no frame of its own at its entry or its return. */
unsigned int unwind_from(struct pt_regs *regs, bool has_frame, u64 *stack);
/* From here, and so through the code that has called a handler; as far as @last, unless that is 0.
 */
unsigned int unwind_here(u64 *stack, unsigned long last);

#endif
