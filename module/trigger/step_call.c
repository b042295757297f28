// SPDX-License-Identifier: GPL-2.0
#include <linux/printk.h>
#include <linux/timex.h>
#include <asm/tsc.h>

#include "arch/x86/regs.h"
#include "capture/capture.h"
#include "trigger/step_call.h"

#define MAX_MILLISECONDS 10000 /* half of what the kernel takes for a lockup */

/* With interrupts off. Enough to wake a task; the time is for a slow hypervisor. */
#define MAX_QUIET_STEPS	       4096
#define MAX_QUIET_MILLISECONDS 100
#define MAX_QUIET_BURST	       1000 /* milliseconds, of many calls in a row */

#define MAX_RUN (U8_MAX - 15) /* leaves room for one more instruction */

typedef u64 __aligned(4) path_word;

static bool is_over(u64 cycles, unsigned int milliseconds)
{
	return cycles > (u64)milliseconds * tsc_khz;
}

/* Many short calls under one lock hold a CPU up as much as a long one does. */
struct burst {
	u64 cycles;	  /* of stepping, since the last switch of tasks */
	u64 quiet_cycles; /* since interrupts were last known to be on */
	unsigned int ticks;
};

static DEFINE_PER_CPU(struct burst, bursts);

bool cpu_needs_rest(void)
{
	struct burst *burst = this_cpu_ptr(&bursts);

	if (burst->ticks != step_count_ticks())
		burst->quiet_cycles = 0;
	burst->ticks = step_count_ticks();
	return is_over(burst->cycles, MAX_MILLISECONDS) ||
	       is_over(burst->quiet_cycles, MAX_QUIET_BURST);
}

void cpu_has_rested(void)
{
	this_cpu_write(bursts.cycles, 0);
	this_cpu_write(bursts.quiet_cycles, 0);
}

void call_begin(struct call *call, const struct pt_regs *regs, bool is_in_trampoline,
		const struct step_order *order)
{
	call->path = (struct call_path){ .pool = order->pool };
	regs_args(regs, call->args);
	call->max_steps = order->max_steps;
	call->cycles = 0;
	call->cycles_at = get_cycles();
	call->is_in_trampoline = is_in_trampoline;
	call->has_entries = false;
	call->insn = (struct next_insn){ INSN_PLAIN };
	call->depth = call->quiet_depth = 1;
	call->frames[0] = (unsigned long *)regs->sp;
	call->saved_flags = 0;
	call->quiet = (struct budget){};
	call->trapped = NULL;
	call->has_returned = false;
}

/* Adds an entry for the instruction at call->ip, unless the code alone tells what it has done. */
static void record(struct call *call, const struct pt_regs *regs, u8 flags)
{
	struct lbrcap_step step = { .run = call->ip - call->position, .flags = flags };
	u64 now[LBRCAP_NR_REGISTERS];
	unsigned int reg, nr = !!(flags & LBRCAP_STEP_JUMPED);
	struct lbrcap_step *entry;
	path_word *word;

	step_registers(regs, now);
	for (reg = 0; reg < LBRCAP_NR_REGISTERS; reg++) {
		if (now[reg] != call->registers[reg] || !call->has_entries) {
			step.changed |= BIT(reg);
			nr++;
		}
	}
	if (!call->path.pool || (!nr && call->insn.kind != INSN_READS_FLAGS && step.run <= MAX_RUN))
		return;
	entry = path_extend(&call->path, sizeof(step) + nr * sizeof(*word));
	if (!entry) {
		call->path.about.stop = LBRCAP_STOP_ROOM;
		return;
	}
	*entry = step;
	word = (path_word *)(entry + 1);
	call->position = call->ip;
	if (flags & LBRCAP_STEP_JUMPED)
		*word++ = call->position = regs->ip;
	for (reg = 0; reg < LBRCAP_NR_REGISTERS; reg++)
		if (step.changed & BIT(reg))
			*word++ = call->registers[reg] = now[reg];
}

static void record_step(struct call *call, const struct pt_regs *regs)
{
	unsigned long ip = regs->ip;

	if (!call->has_entries) {
		if (call->is_in_trampoline && regs->sp != (unsigned long)call->frames[0])
			return;
		call->position = call->ip;
		record(call, regs, LBRCAP_STEP_JUMPED);
		call->has_entries = true;
	} else if (call->trapped) {
		record(call, regs, LBRCAP_STEP_JUMPED | LBRCAP_STEP_SKIPPED);
	} else if (call->insn.kind != INSN_REPEATED || ip != call->ip) {
		record(call, regs,
		       call->flags |
			       (step_has_jumped(call->insn, call->ip, ip) ? LBRCAP_STEP_JUMPED :
									    0));
	}
}

/* Returns are told by the stack pointer, which also holds for thunks and for unseen instructions.
 */
static void follow_stack(struct call *call, const struct pt_regs *regs)
{
	unsigned long *sp = (unsigned long *)regs->sp;
	bool has_pushed = !call->trapped && regs->sp == call->sp - sizeof(long);

	while (call->depth && call->frames[call->depth - 1] < sp)
		call->depth--;
	if (regs->sp > call->saved_flags)
		call->saved_flags = 0;

	if (has_pushed && call->insn.kind == INSN_SAVES_FLAGS)
		call->saved_flags = call->saved_flags ?: regs->sp;
	if (has_pushed && call->insn.kind == INSN_CALL) {
		if (call->depth == MAX_FRAMES)
			call->path.about.stop = LBRCAP_STOP_UNSAFE;
		else
			call->frames[call->depth++] = sp;
	}
}

static void spend(struct call *call, const struct pt_regs *regs)
{
	u64 now = get_cycles(), cycles = call->trapped ? 0 : now - call->cycles_at;
	struct lbrcap_stepping *about = &call->path.about;

	call->cycles_at = now;
	call->cycles += cycles;
	this_cpu_add(bursts.cycles, cycles);
	about->steps += !call->trapped;
	if (regs_allow_interrupts(regs)) {
		call->quiet = (struct budget){};
		call->quiet_depth = call->depth;
		this_cpu_write(bursts.quiet_cycles, 0);
	} else {
		call->quiet.steps++;
		call->quiet.cycles += cycles;
		this_cpu_add(bursts.quiet_cycles, cycles);
		call->quiet_depth = min(call->quiet_depth, call->depth);
	}
	if (about->stop || !call->depth)
		return;
	if (about->steps >= call->max_steps)
		about->stop = LBRCAP_STOP_STEPS;
	else if (is_over(max(call->cycles, this_cpu_read(bursts.cycles)), MAX_MILLISECONDS))
		about->stop = LBRCAP_STOP_TIME;
}

/*
 * The depth of the frame to skip the rest of, or 0 to step the next instruction.
 *
 * What is delicate, such as a switch of tasks or the entry of a virtual machine, happens with
 * interrupts off. So the function to skip is the one that turned them off, if they are.
 */
static unsigned int depth_to_skip(struct call *call, const struct pt_regs *regs)
{
	unsigned long ip = regs->ip;
	bool is_new_frame = call->insn.kind == INSN_CALL && !call->trapped;

	if (call->path.about.stop)
		return 1;
	if (!is_on_task_stack(regs->sp) || !step_can_read(ip))
		return call->quiet_depth;
	/*
	 * Code that keeps the flags on its stack is the trampoline of a probe, and calls a handler.
	 * While a kprobe's runs, old kernels take any debug exception for that kprobe's own.
	 */
	if (is_new_frame && call->saved_flags)
		return call->depth;
	if (ip == (unsigned long)schedule || ip == (unsigned long)vprintk_emit)
		return call->depth; /* both are long, and decide nothing */
	/* The scheduler comes to our own code before each switch. */
	if (overhead_is_own(ip) || call->quiet.steps > MAX_QUIET_STEPS ||
	    is_over(call->quiet.cycles, MAX_QUIET_MILLISECONDS))
		return call->quiet_depth;
	call->insn = step_look_ahead(regs);
	if (call->insn.kind == INSN_OPAQUE)
		return call->depth;
	return call->insn.kind == INSN_DELICATE ? call->quiet_depth : 0;
}

void call_abandon(const struct call *call, struct pt_regs *regs)
{
	if (!call->trapped && call->insn.kind == INSN_SAVES_FLAGS &&
	    regs->sp == call->sp - sizeof(long))
		step_disable_in_saved_flags(regs);
	step_disable(regs);
}

/* The hit is made in a trap of its own: it calls much that a debug exception had better not. */
static void finish(struct call *call, struct pt_regs *regs)
{
	call->path.about.time_ns = div_u64(call->cycles * USEC_PER_SEC, tsc_khz ?: 1);
	call->has_returned = true;
	call->trapped = NULL;
	call->insn = (struct next_insn){ INSN_PLAIN };
	call->return_address = regs->ip;
	regs->ip = (unsigned long)step_return_trap;
}

/* Returns whether the next instruction has been run here, and so is one more step. */
static bool take_step(struct call *call, struct pt_regs *regs)
{
	unsigned int depth;

	if (!call->path.about.stop)
		record_step(call, regs);
	if (is_on_task_stack(regs->sp))
		follow_stack(call, regs);
	spend(call, regs);
	if (!call->depth) {
		finish(call, regs);
		return false;
	}

	depth = depth_to_skip(call, regs);
	call->ip = regs->ip;
	call->sp = regs->sp;
	call->flags = step_flags(regs);
	call->trapped = depth ? call->frames[depth - 1] : NULL;
	if (call->trapped) {
		call->return_address = *call->trapped;
		call_resume(call);
		capture_stepped(call->ip);
	} else if (call->insn.kind == INSN_ALLOWS_INTERRUPTS) {
		step_allow_interrupts(regs, call->insn);
		return true;
	} else {
		step_enable(regs);
	}
	return false;
}

void call_advance(struct call *call, struct pt_regs *regs)
{
	call_abandon(call, regs); /* unless it goes on */
	while (take_step(call, regs))
		;
}

void call_take_return_trap(const struct call *call, struct pt_regs *regs)
{
	regs->ip = call->return_address;
}

/* A kretprobe may have taken our trap's address for the return address, and put its own there. */
bool call_pause(struct call *call)
{
	if (!call->trapped || *call->trapped != (unsigned long)step_return_trap)
		return false;
	*call->trapped = call->return_address;
	return true;
}

void call_resume(struct call *call)
{
	*call->trapped = (unsigned long)step_return_trap;
}
