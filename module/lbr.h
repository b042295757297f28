/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hardware. Nothing else in the module knows an MSR.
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
#define LBR_AMD_TO_VALID    BIT_ULL(63)
#define LBR_AMD_TO_ERRATUM  BIT_ULL(61) /* erratum 1452: the entry is junk */
#define LBR_STATUS_FROZEN   BIT_ULL(58)
#define LBR_FLAG_BITS	    3  /* at the top of FROM */
#define LBR_CYCLE_BITS	    16 /* at the top of TO */

/* What lbr_freeze() returns while the LBR isn't ours. No control register has this bit. */
#define LBR_NOT_TAKEN BIT_ULL(63)

/* May sleep. */
int lbr_take(struct refusal *why);
void lbr_give_back(void);
unsigned int lbr_count_cpus_recording(void);

bool lbr_is_on(void);
bool lbr_stopped_by_debug(void);
void lbr_resume(u64 control);
void lbr_mark(void);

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
static __always_inline bool lbr_has_filter_of(const struct perf_event *keeper)
{
	return lbr.layout != LBR_LAYOUT_AMD ||
	       !((lbr_rdmsr(LBR_MSR_AMD_SELECT) ^ keeper->hw.branch_reg.config) &
		 LBR_AMD_SELECT_BITS);
}

/* Walks a frozen LBR from its newest entry. A constant @layout leaves only that layout's code. */
struct lbr_cursor {
	u64 newest; /* the top of the stack, or the newest source where there is no such register */
	u32 slot;
	u32 mask;
	u32 left;
};

static __always_inline bool lbr_is_ring(enum lbr_layout layout)
{
	return layout != LBR_LAYOUT_ARCH && layout != LBR_LAYOUT_AMD;
}

static __always_inline u64 lbr_newest(enum lbr_layout layout)
{
	return lbr_rdmsr(lbr_is_ring(layout) ? LBR_MSR_TOS : lbr.from);
}

static __always_inline void lbr_open(enum lbr_layout layout, struct lbr_cursor *cursor)
{
	cursor->newest = lbr_newest(layout);
	cursor->left = lbr.about.depth;
	cursor->mask = lbr.about.depth - 1;
	cursor->slot = lbr_is_ring(layout) ? cursor->newest & cursor->mask : 0;
}

/* Before version 4, perf's NMI handler ends by turning the LBR on, whoever had stopped it. */
static __always_inline bool lbr_has_moved(enum lbr_layout layout, const struct lbr_cursor *cursor)
{
	return lbr_was_on(lbr_rdmsr(lbr.control)) || lbr_newest(layout) != cursor->newest;
}

static __always_inline u64 lbr_address(u64 raw, unsigned int top_bits)
{
	return (s64)(raw << top_bits) >> top_bits;
}

/* The first half of an INFO register is @cycles, and the second @flags. */
static __always_inline void lbr_read_info(u32 msr, struct lbrcap_branch *branch)
{
	u32 low;

	asm volatile("rdmsr" : "=a"(low), "=d"(branch->flags) : "c"(msr));
	branch->cycles = low;
	branch->reserved = low >> 16;
}

static __always_inline void lbr_set(struct lbrcap_branch *branch, u64 from, u64 to, u16 cycles,
				    u64 flags)
{
	*branch = (struct lbrcap_branch){
		.from = from, .to = to, .cycles = cycles, .flags = flags >> 32
	};
}

/* Passes over the entries that are empty, junk, or from a path that the CPU only speculated on. */
static __always_inline void lbr_next_amd(struct lbr_cursor *cursor, struct lbrcap_branch *branch)
{
	while (cursor->slot <= cursor->mask) {
		u32 msr = LBR_MSR_AMD_FROM + 2 * cursor->slot++;
		u64 from, to = lbr_rdmsr(msr + 1);

		if (likely((to & (LBR_AMD_TO_VALID | LBR_AMD_TO_ERRATUM)) == LBR_AMD_TO_VALID)) {
			from = lbr_rdmsr(msr);
			lbr_set(branch, lbr_address(from, lbr.sign_shift),
				lbr_address(to, lbr.sign_shift), 0, from);
			return;
		}
	}
	lbr_set(branch, 0, 0, 0, 0);
}

/*
 * Reads the next older branch; all zeros if it is empty. The caller counts cursor->left down, and
 * stops at 0. Without @details, flags and cycles are left out where they would cost a read.
 */
static __always_inline void lbr_next(enum lbr_layout layout, struct lbr_cursor *cursor,
				     struct lbrcap_branch *branch, bool details)
{
	u32 slot = cursor->slot;
	u64 from, to;

	switch (layout) {
	case LBR_LAYOUT_FLAGS:
		from = lbr_rdmsr(lbr.from + slot);
		lbr_set(branch, lbr_address(from, LBR_FLAG_BITS), lbr_rdmsr(lbr.to + slot), 0,
			from);
		break;
	case LBR_LAYOUT_TIME:
		from = lbr_rdmsr(LBR_MSR_FROM + slot);
		to = lbr_rdmsr(LBR_MSR_TO + slot);
		lbr_set(branch, lbr_address(from, LBR_FLAG_BITS), lbr_address(to, LBR_CYCLE_BITS),
			to >> (64 - LBR_CYCLE_BITS), from);
		break;
	case LBR_LAYOUT_INFO:
		if (details)
			lbr_read_info(LBR_MSR_INFO + slot, branch);
		branch->from = lbr_rdmsr(LBR_MSR_FROM + slot);
		branch->to = lbr_rdmsr(LBR_MSR_TO + slot);
		break;
	case LBR_LAYOUT_ARCH:
		if (details)
			lbr_read_info(LBR_MSR_ARCH_INFO + slot, branch);
		branch->from = lbr_rdmsr(LBR_MSR_ARCH_FROM + slot);
		branch->to = lbr_rdmsr(LBR_MSR_ARCH_TO + slot);
		break;
	case LBR_LAYOUT_AMD:
		lbr_next_amd(cursor, branch);
		return;
	}
	cursor->slot = lbr_is_ring(layout) ? (slot - 1) & cursor->mask : slot + 1;
}

#endif
