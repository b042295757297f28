/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hardware. Only lbr.c, this file and lbr_cursor.h know an MSR.
 *
 * Unless it says otherwise, a function here runs on the CPU whose LBR it means, with interrupts
 * off. The MSR accesses are bare instructions: the kernel's helpers may hold paravirtual calls and
 * tracepoints, and each of their branches would cost an entry.
 */
#ifndef LBRCAP_LBR_H
#define LBRCAP_LBR_H

#include <linux/perf_event.h>

#include "refusal.h"

enum lbr_layout {
	LBR_LAYOUT_FLAGS, /* Intel formats 3 and 4: flags in FROM */
	LBR_LAYOUT_INFO,  /* formats 5 and 7: flags and cycles in a third register */
	LBR_LAYOUT_TIME,  /* format 6: a flag in FROM, cycles in TO */
	LBR_LAYOUT_ARCH,
	LBR_LAYOUT_AMD,
};

/* Changes only while @taken is 0. */
struct lbr {
	u32 taken;   /* equal to @control while the keepers have the LBR */
	u32 control; /* the MSR with the enable bit */
	u32 enable;
	u32 status; /* the MSR that tells of a freeze by a PMI, if there is one */
	u32 from, to;
	u8 sign_shift;
	enum lbr_layout layout;
	struct lbrcap_lbr about;
};

extern struct lbr lbr;

#define LBR_MSR_TOS	   0x1c9
#define LBR_MSR_FROM	   0x680
#define LBR_MSR_TO	   0x6c0
#define LBR_MSR_INFO	   0xdc0
#define LBR_MSR_ARCH_INFO  0x1200
#define LBR_MSR_ARCH_FROM  0x1500
#define LBR_MSR_ARCH_TO	   0x1600
#define LBR_MSR_AMD_FROM   0xc0010300 /* FROM and TO alternate */
#define LBR_MSR_AMD_SELECT 0xc000010e

#define LBR_AMD_SELECT_BITS 0x1ff
#define LBR_STATUS_FROZEN   BIT_ULL(58)

/* What lbr_freeze() returns while the LBR isn't ours. No control register has this bit. */
#define LBR_NOT_TAKEN BIT_ULL(63)

/* May sleep. */
int lbr_take(struct refusal *why);
void lbr_give_back(void);
unsigned int lbr_count_cpus_recording(void);

bool lbr_is_on(void);
bool lbr_stopped_by_debug(void);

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

/* Since version 4 of Intel's PMU, and on AMD, a PMI freezes the LBR and leaves it enabled. */
static __always_inline bool lbr_frozen_by_pmi(void)
{
	return lbr.status && lbr_rdmsr(lbr.status) & LBR_STATUS_FROZEN;
}

/* perf lets one filter win on Intel. On AMD each new event overwrites it, and its end clears it. */
static __always_inline bool lbr_filter_is_arbitrated(void)
{
	return lbr.layout != LBR_LAYOUT_AMD;
}

static __always_inline bool lbr_has_filter_of(const struct perf_event *keeper)
{
	return lbr_filter_is_arbitrated() ||
	       !((lbr_rdmsr(LBR_MSR_AMD_SELECT) ^ keeper->hw.branch_reg.config) &
		 LBR_AMD_SELECT_BITS);
}

#endif
