/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hit path. It runs in any context, NMI included, and under any lock: it allocates nothing,
 * takes no lock and wakes nobody.
 */
#ifndef LBRCAP_CAPTURE_H
#define LBRCAP_CAPTURE_H

#include <linux/irqflags.h>
#include <linux/ptrace.h>

#include "lbr.h"
#include "probe.h"

/* A tap may call no kernel function, and may only count, unless the hit is HIT_NORMAL. */
enum hit_kind {
	HIT_NORMAL,
	HIT_OWN,    /* in a function that another hit has called */
	HIT_UNSAFE, /* in an NMI on top of another hit, or where RCU isn't watching */
};

/* The branch by which the program went on after the last visit to a probe, or NMI, on a CPU. */
struct way_out {
	unsigned long to;
	unsigned long insn;	/* of the last probe, whose trampoline is part of the way; or 0 */
	struct extent function; /* it comes from outside here; if that is empty, from an IRET */
};

DECLARE_PER_CPU(struct way_out, last_way_out);

struct history {
	struct lbrcap_branch *branches;
	unsigned long end; /* the instruction that they lead to, or 0 */
	u8 nr;
	u8 wanted; /* 0 until the LBR has been read */
	u8 wasted;
	u8 flags; /* LBRCAP_HIT_* */
};

struct hit {
	/* From the route. */
	u64 control; /* the LBR's, before the freeze */
	unsigned long irq_flags;
	struct probe *probe;
	struct pt_regs *regs; /* with the stack pointer as it is at the site */
	const u64 *args;      /* if they aren't in @regs */
	unsigned long ip;     /* the probed instruction; 0 for a kretprobe */
	unsigned long way_out;
	bool by_breakpoint;

	enum hit_kind kind;
	bool stopped_by_debug; /* the LBR was off, and is to be turned on */
	struct history history;
};

/* A handler's first act. capture() or capture_abandon() has to follow. */
static __always_inline void capture_freeze(struct hit *hit)
{
	unsigned long flags;

	raw_local_irq_save(flags);
	hit->control = lbr_freeze();
	hit->irq_flags = flags;
	hit->args = NULL;
	hit->by_breakpoint = false;
}

static __always_inline void regs_args(const struct pt_regs *regs, u64 *args)
{
	args[0] = regs->di;
	args[1] = regs->si;
	args[2] = regs->dx;
	args[3] = regs->cx;
	args[4] = regs->r8;
	args[5] = regs->r9;
}

void capture(struct hit *hit);
void capture_abandon(struct hit *hit);
bool capture_in_progress(void);
void capture_passed(struct probe *probe, unsigned long way_out);
void capture_missed(struct probe *probe);
void capture_stepped(unsigned long way_out);
void capture_interrupted(unsigned long way_out);

/* May sleep. Waits for the hits in progress, and forgets the past ones. */
void capture_sync(void);
u64 capture_cycles(int cpu);

/* For taps. */
void hit_args(const struct hit *hit, u64 *args);
void hit_regs(const struct hit *hit, struct pt_regs *regs);

#endif
