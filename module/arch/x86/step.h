/* SPDX-License-Identifier: GPL-2.0 */
/* What single-stepping has to know about the CPU. In any context. */
#ifndef LBRCAP_ARCH_X86_STEP_H
#define LBRCAP_ARCH_X86_STEP_H

#include <linux/hardirq.h>
#include <linux/kdebug.h>
#include <linux/ptrace.h>
#include <uapi/linux/lbrcap.h>

#include "compat/processor.h"

struct next_insn {
	enum {
		INSN_PLAIN,
		INSN_READS_FLAGS, /* with no branch, as a conditional move does */
		INSN_MAY_JUMP,
		INSN_JUMP, /* or a return */
		INSN_CALL,
		INSN_REPEATED, /* a string instruction, which traps after each round */
		INSN_SAVES_FLAGS,
		INSN_ALLOWS_INTERRUPTS, /* see step_allow_interrupts() */
		INSN_OPAQUE,		/* it can't be followed, and needs no care */
		INSN_DELICATE,		/* no trap may come near it */
	} kind;
	u8 size; /* only of INSN_MAY_JUMP and INSN_ALLOWS_INTERRUPTS */
};

/* Calls nothing that could have a probe. */
bool step_can_read(unsigned long addr);
/* Of the instruction that @regs are about to run, which must be mapped. */
struct next_insn step_look_ahead(const struct pt_regs *regs);
/* Whether an instruction at @from has gone anywhere but on to the next one. */
bool step_has_jumped(struct next_insn insn, unsigned long from, unsigned long to);
/* Whether the CPU traps after each instruction of this task, as it does natively. */
bool step_works_in_task(void);

/* Whether the event is a single step in the kernel. Once handled, it is to be claimed. */
bool step_is_event(unsigned long event, const struct die_args *args);
int step_claim_event(const struct die_args *args);

/* An address with a trap. A function that is made to return there hands control to the stepper. */
extern const char step_return_trap[];
bool step_is_return_trap(unsigned long event, const struct die_args *args);

/* In the order of struct lbrcap_step's @changed. */
void step_registers(const struct pt_regs *regs, u64 *values);
/* LBRCAP_STEP_CARRY and so on. */
u8 step_flags(const struct pt_regs *regs);

/* It changes when this CPU has had its interrupts on for a tick. */
static inline unsigned int step_count_ticks(void)
{
	return this_cpu_read(irq_stat.APIC_TIMER_COUNT);
}

static inline void step_enable(struct pt_regs *regs)
{
	regs->flags |= X86_EFLAGS_TF;
}

static inline void step_disable(struct pt_regs *regs)
{
	regs->flags &= ~X86_EFLAGS_TF;
}

/* After INSN_SAVES_FLAGS. Restoring them might otherwise start the stepping again, at any time. */
static inline void step_disable_in_saved_flags(const struct pt_regs *regs)
{
	*(unsigned long *)regs->sp &= ~X86_EFLAGS_TF;
}

/* Does what "sti" would. A trap just after that one is fatal under KVM before Linux 5.17. */
static inline void step_allow_interrupts(struct pt_regs *regs, struct next_insn insn)
{
	regs->flags |= X86_EFLAGS_IF;
	regs->ip += insn.size;
}

static inline bool regs_allow_interrupts(const struct pt_regs *regs)
{
	return regs->flags & X86_EFLAGS_IF;
}

#endif
