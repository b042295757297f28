/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_ARCH_X86_NMI_HANDLER_H
#define LBRCAP_ARCH_X86_NMI_HANDLER_H

struct pt_regs;

/* Has @handler called in each NMI of the CPU's own, after perf's handler. One at a time. */
int nmi_handler_register(void (*handler)(struct pt_regs *regs));
void nmi_handler_unregister(void);

#endif
