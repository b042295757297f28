/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the entries of a frozen LBR. A constant @layout leaves only that layout's code. */
#ifndef LBRCAP_LBR_CURSOR_H
#define LBRCAP_LBR_CURSOR_H

#include "lbr.h"

#define LBR_AMD_TO_VALID   BIT_ULL(63)
#define LBR_AMD_TO_ERRATUM BIT_ULL(61) /* erratum 1452: the entry is junk */
#define LBR_FLAG_BITS	   3	       /* at the top of FROM */
#define LBR_CYCLE_BITS	   16	       /* at the top of TO */

/* Of code with no taken branch in it. A longer run reads as a gap, which only costs history. */
#define LBR_MAX_RUN 8192

/* The first FROM, TO or INFO register of a layout that has all three. */
#define LBR_BANK(layout, bank) ((layout) == LBR_LAYOUT_ARCH ? LBR_MSR_ARCH_##bank : LBR_MSR_##bank)

struct lbr_cursor {
	u64 newest; /* the top of the stack, or the newest source where there is no such register */
	u32 slot;
	u32 mask;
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
	cursor->mask = lbr.about.depth - 1;
	cursor->slot = lbr_is_ring(layout) ? cursor->newest & cursor->mask : 0;
}

static __always_inline void lbr_pass(enum lbr_layout layout, struct lbr_cursor *cursor, u32 nr)
{
	cursor->slot = lbr_is_ring(layout) ? (cursor->slot - nr) & cursor->mask : cursor->slot + nr;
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

/* An INFO register is laid out like the end of struct lbrcap_branch, from @cycles on. */
static __always_inline void lbr_read_into(u32 msr, void *halves)
{
	asm volatile("rdmsr" : "=a"(((u32 *)halves)[0]), "=d"(((u32 *)halves)[1]) : "c"(msr));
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
 * Reads the next older branch; all zeros if it is empty. The caller stops at the LBR's depth.
 * Without @details, flags and cycles are left out where they would cost a read.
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
	case LBR_LAYOUT_ARCH:
		if (details)
			lbr_read_into(LBR_BANK(layout, INFO) + slot, &branch->cycles);
		branch->from = lbr_rdmsr(LBR_BANK(layout, FROM) + slot);
		branch->to = lbr_rdmsr(LBR_BANK(layout, TO) + slot);
		break;
	case LBR_LAYOUT_AMD:
		lbr_next_amd(cursor, branch);
		return;
	}
	lbr_pass(layout, cursor, 1);
}

/* Whether the branch before the newest comes from @from. A hint: it may be wrongly false. */
static __always_inline bool lbr_second_is_from(enum lbr_layout layout,
					       const struct lbr_cursor *cursor, u64 from)
{
	struct lbr_cursor second = *cursor;

	lbr_pass(layout, &second, 1);
	return layout != LBR_LAYOUT_AMD &&
	       lbr_address(lbr_rdmsr(lbr.from + second.slot), LBR_FLAG_BITS) == from;
}

/* Whether the CPU can have run straight from one branch's target to the next one's source. */
static __always_inline bool lbr_runs_to(const struct lbrcap_branch *older, u64 from)
{
	return from - older->to <= LBR_MAX_RUN;
}

/* Or can have got there unseen, because that source is in user space. */
static __always_inline bool lbr_leads_to(const struct lbrcap_branch *older, u64 from)
{
	return lbr_runs_to(older, from) || ((s64)from >= -1 && older->to);
}

/*
 * lbr_follow() for @nr entries that have three registers and don't wrap. This loop is half of a
 * hit's instructions, and the compiler's is three quarters longer.
 */
static __always_inline long lbr_follow_run(enum lbr_layout layout, u32 slot,
					   struct lbrcap_branch *branches, long nr, u64 *from,
					   u64 stop)
{
	long at = -nr * sizeof(*branches); /* in bytes, from their end */
	u32 msr = LBR_BANK(layout, INFO) + slot;

	BUILD_BUG_ON(sizeof(*branches) != 24 || offsetof(struct lbrcap_branch, to) != 8);
	/* clang-format off */
	asm volatile("	jmp	2f\n"
		     "1:	add	8(%[end], %[at]), %[from]\n"	/* the rest of lbr_leads_to() */
		     "	cmp	$-1, %[from]\n"
		     "	jl	4f\n"
		     "	cmpq	$0, 8(%[end], %[at])\n"
		     "	jne	3f\n"
		     "	jmp	4f\n"
		     "2:	rdmsr\n"
		     "	mov	%%eax, 16(%[end], %[at])\n"
		     "	mov	%%edx, 20(%[end], %[at])\n"
		     "	add	%[info_to], %%ecx\n"
		     "	rdmsr\n"
		     "	mov	%%eax, 8(%[end], %[at])\n"
		     "	mov	%%edx, 12(%[end], %[at])\n"
		     "	add	%[to_from], %%ecx\n"
		     "	rdmsr\n"
		     "	mov	%%eax, 0(%[end], %[at])\n"
		     "	mov	%%edx, 4(%[end], %[at])\n"
		     "	add	%[from_next], %%ecx\n"
		     "	sub	8(%[end], %[at]), %[from]\n"	/* lbr_runs_to() */
		     "	cmp	%[max_run], %[from]\n"
		     "	ja	1b\n"
		     "3:	cmp	8(%[end], %[at]), %[stop]\n"
		     "	je	4f\n"
		     "	mov	0(%[end], %[at]), %[from]\n"
		     "	add	$24, %[at]\n"
		     "	jnz	2b\n"
		     "4:"
		     : [at] "+&r"(at), "+&c"(msr), [from] "+&r"(*from)
		     : [end] "r"(branches + nr), [stop] "r"(stop), [max_run] "i"(LBR_MAX_RUN),
		       [info_to] "i"(LBR_BANK(layout, TO) - LBR_BANK(layout, INFO)),
		       [to_from] "i"(LBR_BANK(layout, FROM) - LBR_BANK(layout, TO)),
		       [from_next] "i"(LBR_BANK(layout, INFO) - LBR_BANK(layout, FROM) +
				       (layout == LBR_LAYOUT_ARCH ? 1 : -1))
		     : "rax", "rdx", "cc", "memory");
	/* clang-format on */
	return likely(!at) ? nr : nr + at / (long)sizeof(*branches);
}

/*
 * Reads up to @nr branches, for as long as each leads to the source of the one before, which at
 * first is @from, and its target isn't @stop. Returns how many passed. If that is fewer than @nr
 * it has read one more, and the cursor is behind that one.
 */
static __always_inline u32 lbr_follow(enum lbr_layout layout, struct lbr_cursor *cursor,
				      struct lbrcap_branch *branches, u32 nr, u64 from, u64 stop)
{
	u32 passed = 0, run = layout == LBR_LAYOUT_ARCH ? nr : min(nr, cursor->slot + 1);

	if (layout != LBR_LAYOUT_INFO && layout != LBR_LAYOUT_ARCH) {
		for (; passed < nr; passed++, from = branches++->from) {
			lbr_next(layout, cursor, branches, true);
			if (unlikely(!lbr_leads_to(branches, from) || branches->to == stop))
				break;
		}
		return passed;
	}
	passed = lbr_follow_run(layout, cursor->slot, branches, run, &from, stop);
	if (passed == run && run < nr)
		passed +=
			lbr_follow_run(layout, cursor->mask, branches + run, nr - run, &from, stop);
	lbr_pass(layout, cursor, passed + 1);
	return passed;
}

#endif
