/* SPDX-License-Identifier: GPL-2.0 */
/* What each CPU keeps from one hit to the next. It changes only its own, with interrupts off. */
#ifndef LBRCAP_CAPTURE_CPU_H
#define LBRCAP_CAPTURE_CPU_H

#include "arch/x86/lbr.h"
#include "base/cpu_events.h"
#include "capture/trim.h"

#define BRANCH_LEVELS  (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_USER)
#define BRANCH_DEFAULT (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL)

#define NMI_CALLERS 4

/* An NMI may have been a PMI, and so have frozen the LBR for a while. */
struct nmi_log {
	unsigned int count;
	bool unmarked; /* one came while a keeper's LBR was off, and left no mark in it */
	bool recent;   /* one has interrupted the kernel since the last hit */
	bool saved;    /* one has saved the LBR for the hit in progress */
	u8 expected;   /* for this many more hits, another one is likely */
	unsigned int nr_callers;
	struct extent callers[NMI_CALLERS]; /* the functions that lead to the handlers, and back */
};

struct capture_cpu {
	enum {
		CPU_NOT_IN_HIT,
		CPU_IN_HIT,
		CPU_IN_HIT_IN_NMI
	} state;
	struct way_out way_out;
	u64 cycles; /* spent on hits */
	struct nmi_log nmi;
	struct cpu_event keeper; /* written by probe/keeper.c */
};

DECLARE_PER_CPU(struct capture_cpu, capture_cpu);

/* The keepers' PERF_SAMPLE_BRANCH_* bits, or 0 without keepers. Changes under the probe lock. */
extern u32 branch_filter;

/* A branch filter is narrow if it hides some of the kernel's branches. */
static inline bool branch_filter_is_narrow(u32 filter)
{
	return (filter & BRANCH_DEFAULT) != BRANCH_DEFAULT;
}

static inline bool cpu_is_in_hit(void)
{
	return this_cpu_read(capture_cpu.state) != CPU_NOT_IN_HIT;
}

/* The handler of every keeper, by which they are known. It is never called. */
void keeper_overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs);
/* The keeper that has this CPU's hardware now, be it the CPU's or the task's; or NULL. */
struct perf_event *cpu_active_keeper(void);

/* Notes that the program will go on at @to, by the return from a trap or an NMI. */
static inline void cpu_note_iret(unsigned long to)
{
	this_cpu_write(capture_cpu.way_out.to, to);
	this_cpu_write(capture_cpu.way_out.function.size, 0);
}

#endif
