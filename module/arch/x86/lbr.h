/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hardware. Only lbr.c knows the numbers of the LBR's MSRs.
 *
 * Unless it says otherwise, a function here runs on the CPU whose LBR it means, with interrupts
 * off. The MSR accesses are bare instructions: the kernel's helpers may hold paravirtual calls and
 * tracepoints, and each of their branches would cost an entry.
 */
#ifndef LBRCAP_ARCH_X86_LBR_H
#define LBRCAP_ARCH_X86_LBR_H

#include <linux/perf_event.h>

#include "base/refusal.h"

/* Changes only while @taken is 0. */
struct lbr {
	u32 taken;   /* equal to @control while the keepers have the LBR */
	u32 control; /* the MSR with the enable bit */
	u32 enable;
	u32 status;	    /* the MSR that tells of a freeze by a PMI, if there is one */
	u32 top;	    /* the MSR with the newest entry's slot; without one, that is slot 0 */
	u32 from, to, info; /* of slot 0. Without @info, the flags are at the top of FROM */
	bool has_cycles_in_to;
	u8 sign_bit;	   /* of AMD's addresses */
	u32 switch_cycles; /* that the LBR adds to a context switch, at least */
	struct lbrcap_lbr about;
};

extern struct lbr lbr;

/* What lbr_freeze() returns while the LBR isn't ours. No control register has this bit. */
#define LBR_NOT_TAKEN BIT_ULL(63)

/* May sleep. */
int lbr_take(struct refusal *why);
void lbr_give_back(void);
unsigned int lbr_count_cpus_recording(void);
bool lbr_would_record_everything(const struct perf_event *keeper);
bool lbr_would_record_nothing(const struct perf_event *keeper);

bool lbr_is_on(void);
bool lbr_stopped_by_debug(void);
bool lbr_frozen_by_pmi(void);
bool lbr_filter_is_arbitrated(void);
bool lbr_has_filter_of(const struct perf_event *keeper);

static __always_inline u64 lbr_rdmsr(u32 msr)
{
	u64 low, high;

	asm volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	return high << 32 | low;
}

/*
 * Stops the recording without taking a branch, and returns the control register as it was.
 *
 * A clear enable bit means that perf, a PMI, a debug exception or an outer hit has stopped the LBR
 * and will start it again. Writing anything could undo that, so nothing is written.
 */
static __always_inline u64 lbr_freeze(void)
{
	u64 low = 0, high = LBR_NOT_TAKEN >> 32;

	asm volatile("	test	%%ecx, %%ecx\n"
		     "	jz	1f\n"
		     "	rdmsr\n"
		     "	test	%[enable], %%eax\n"
		     "	jz	1f\n"
		     "	xor	%[enable], %%eax\n"
		     "	wrmsr\n"
		     "	xor	%[enable], %%eax\n"
		     "1:"
		     : "+&a"(low), "+&d"(high)
		     : "c"(lbr.taken), [enable] "r"(lbr.enable)
		     : "cc", "memory");
	return high << 32 | low;
}

/* Turns the LBR on. @control is what lbr_freeze() returned. */
static __always_inline void lbr_resume(u64 control)
{
	asm volatile("wrmsr"
		     :
		     : "c"(lbr.control), "a"((u32)control | lbr.enable), "d"(control >> 32)
		     : "memory");
}

static __always_inline bool lbr_was_on(u64 control)
{
	return control & lbr.enable;
}

/* A hypervisor may still leave it on. */
static inline bool lbr_may_stop_at_debug(void)
{
	return lbr.about.kind != LBRCAP_LBR_AMD_V2;
}

/* Before version 4 of Intel's PMU, perf's NMI handler turns the LBR on, whoever had stopped it. */
static inline bool lbr_is_restarted_by_nmi(void)
{
	return lbr.about.kind == LBRCAP_LBR_INTEL && !lbr.status;
}

/* KVM has only Intel's older LBR stopped while a guest runs. */
static inline bool lbr_records_guests(void)
{
	return lbr.about.kind != LBRCAP_LBR_INTEL;
}

#endif
