/* SPDX-License-Identifier: GPL-2.0 */
/* Where the calling convention puts things. */
#ifndef LBRCAP_ARCH_X86_REGS_H
#define LBRCAP_ARCH_X86_REGS_H

#include <linux/ptrace.h>

#include "compat/sched.h"

static inline void regs_args(const struct pt_regs *regs, u64 *args)
{
	args[0] = regs->di;
	args[1] = regs->si;
	args[2] = regs->dx;
	args[3] = regs->cx;
	args[4] = regs->r8;
	args[5] = regs->r9;
}

/* Of the system call that the task is in. */
static inline void regs_syscall_args(struct task_struct *task, u64 *args)
{
	regs_args(task_pt_regs(task), args);
	args[3] = task_pt_regs(task)->r10;
}

static inline u64 regs_result(const struct pt_regs *regs)
{
	return regs->ax;
}

#define REGS_IP_OFFSET offsetof(struct pt_regs, ip)

/* At a function's entry. */
static inline unsigned long *regs_return_slot(const struct pt_regs *regs)
{
	return (unsigned long *)regs->sp;
}

/* Steps @regs back over a return, and gives the stack slot that held the return address. */
static inline unsigned long *regs_undo_return(struct pt_regs *regs)
{
	regs->sp -= sizeof(long);
	return regs_return_slot(regs);
}

#endif
