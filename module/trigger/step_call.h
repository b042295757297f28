/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One call that is being stepped. All here runs in that call's task, with interrupts off.
 *
 * The trap flag makes the CPU trap after each instruction, and each trap looks at the next one.
 * Code that mustn't be stepped is *skipped*: the flag is cleared, and the return address of the
 * function around that code is replaced by step_return_trap, from which the stepping goes on.
 */
#ifndef LBRCAP_TRIGGER_STEP_CALL_H
#define LBRCAP_TRIGGER_STEP_CALL_H

#include "arch/x86/step.h"
#include "capture/hit.h"
#include "compat/sched.h"

#define MAX_FRAMES 96

struct budget {
	u32 steps;
	u64 cycles;
};

struct call {
	struct call_path path;
	u64 args[LBRCAP_NR_ARGS];
	u32 max_steps;
	u64 cycles, cycles_at; /* spent so far, and up to when */
	bool is_in_trampoline; /* ftrace's, at first */
	bool has_entries;

	/* Before the instruction that runs next. */
	unsigned long ip, sp;
	struct next_insn insn;
	u8 flags;

	/* As the path's last entry has them. */
	unsigned long position;
	u64 registers[LBRCAP_NR_REGISTERS];

	/* Where the return addresses are. The first is the stepped function's own. */
	unsigned int depth;
	unsigned long *frames[MAX_FRAMES];
	unsigned long saved_flags; /* where a "pushf" has put them, while they are there */

	/* Since interrupts went off: the outermost frame that has run, and the cost. */
	unsigned int quiet_depth;
	struct budget quiet;

	/* While it is skipping. */
	unsigned long *trapped; /* one of @frames; or else NULL */
	unsigned long return_address;
	bool has_returned; /* and is on its way to the last return trap */
};

/* @regs are as at the function's entry. */
void call_begin(struct call *call, const struct pt_regs *regs, bool is_in_trampoline,
		const struct step_order *order);

/* Whether this CPU has stepped for so long that it has to run at full speed for a while. */
bool cpu_needs_rest(void);
/* It is switching tasks. */
void cpu_has_rested(void);

/* These take a trap's @regs, and set them up for going on. */
void call_take_return_trap(const struct call *call, struct pt_regs *regs);
/* After a step or a return trap, unless the call @has_returned. */
void call_advance(struct call *call, struct pt_regs *regs);
/* In place of that, once nobody wants the call. */
void call_abandon(const struct call *call, struct pt_regs *regs);

/*
 * Around a sleep, in the scheduler. The first puts the return address back, after which the task
 * holds nothing of ours; it returns false if that can't be done.
 */
bool call_pause(struct call *call);
void call_resume(struct call *call);

/* Whether the running task has got past its return trap: another tracer may overwrite that. */
static inline bool call_is_lost(const struct call *call)
{
	unsigned long sp = (unsigned long)__builtin_frame_address(0);

	return call->trapped && is_on_task_stack(sp) && sp > (unsigned long)call->trapped;
}

#endif
