// SPDX-License-Identifier: GPL-2.0
/*
 * With every taken branch recorded, the entries vouch for each other: the CPU ran straight from
 * each one's target to the next one's source. The history is that chain, back from the anchor.
 */
#include "capture/trim.h"

/* Of code with no taken branch in it. A longer run reads as a gap, which only costs history. */
#define MAX_RUN 8192

/* Call depth tracking moves the target of a direct call this far before the function. */
#define MAX_PREFIX 16

/* Entries are read this many at a time, a third of 32. Those past a gap are read in vain. */
#define BATCH 11

/* The call from the hook to ftrace's trampoline, and the trampoline's to the handler. */
#define FTRACE_WAY_IN 2

static bool runs_to(const struct lbrcap_branch *older, u64 from)
{
	return from - older->to <= MAX_RUN && (older->from || older->to);
}

/* Or the CPU can have got there unseen, because that source is in user space. */
static bool leads_to(const struct lbrcap_branch *older, u64 from)
{
	return runs_to(older, from) || ((s64)from >= -1 && older->to);
}

/*
 * A branch into a return thunk or within one. Some kernels use a thunk only for the returns at
 * certain addresses, so the self-test may not have met it; that one is a bare return instruction.
 */
static bool is_in_thunk(const struct trim *trim, const struct lbrcap_branch *branch, u64 next)
{
	return overhead_is_thunk(branch->to) ||
	       (branch->to == next && extent_has(&trim->function, branch->from) &&
		!extent_has(&trim->function, branch->to));
}

/* Counts the way in and finds the history's end. Returns a flag if it can't. */
static u8 pass_way_in(const struct trim *trim, struct history *history)
{
	const struct lbrcap_branch *branch;
	bool anchored = false;

	/* The usual way in takes one MSR read to recognize, and the loop would take four. */
	if (trim->ip && !trim->ip_follows_call &&
	    lbr_entry(trim->reader, FTRACE_WAY_IN - 1, LBR_FROM)->from == trim->ip) {
		history->wasted = FTRACE_WAY_IN;
		return 0;
	}
	for (; history->wasted < trim->depth; history->wasted++) {
		branch = lbr_entry(trim->reader, history->wasted, LBR_ENDS);
		if (!branch->to)
			break;
		if (anchored && trim->ip)
			return 0;
		if (anchored && !is_in_thunk(trim, branch, history->end)) {
			/* The end of an interrupt just after the return looks like the return. */
			if (!extent_has(&trim->function, history->end) &&
			    text_is_iret(history->end))
				return LBRCAP_HIT_DISTURBED;
			return 0;
		}
		/* Another of our probes on this instruction may have had its turn, and its gap. */
		if (history->wasted && !runs_to(branch, history->end) &&
		    !overhead_is_own(branch->to))
			return LBRCAP_HIT_DISTURBED;
		history->end = branch->from;
		anchored |= trim_is_anchor(trim, branch);
		if (!anchored && trim->stopped_by_debug)
			return LBRCAP_HIT_STALE;
	}
	return history->wasted ? LBRCAP_HIT_EXHAUSTED : LBRCAP_HIT_STALE;
}

/* The flag for a @branch that doesn't lead to the history so far. */
static u8 flag_for_gap(const struct trim *trim, const struct history *history,
		       const struct lbrcap_branch *branch)
{
	if (history->nr)
		return branch->to ? LBRCAP_HIT_CUT : 0; /* a context switch wipes the LBR */
	if (trim->stopped_by_debug)
		return LBRCAP_HIT_STALE;
	return branch->to ? LBRCAP_HIT_DISTURBED : LBRCAP_HIT_EXHAUSTED;
}

/* Whether the @branch leads on to @from, and is the program's. */
static noinline bool is_link(const struct trim *trim, const struct lbrcap_branch *branch, u64 from)
{
	/* The LBR stands still within lbrcap's code, where a gap can look like a run. */
	return leads_to(branch, from) && !trim_is_way_out(trim, branch) &&
	       !overhead_is_own(branch->from) && !trim_is_firmware(trim, branch);
}

static bool is_in_vmlinux(u64 addr)
{
	return addr - __START_KERNEL_map < MODULES_VADDR - __START_KERNEL_map;
}

static bool is_in_other_module(u64 addr)
{
	return addr >= MODULES_VADDR && !extent_has(&overhead.own, addr);
}

/* Most are plainly so: from others' code, to just before @from, and not to where a way out ends. */
static bool is_plain_link(const struct lbrcap_branch *branch, u64 from, u64 way_out)
{
	return from - branch->to <= MAX_RUN && branch->to != way_out &&
	       (likely(is_in_vmlinux(branch->from)) || is_in_other_module(branch->from));
}

static u8 follow_chain(const struct trim *trim, struct history *history)
{
	unsigned int left = trim->depth - history->wasted, batch;
	struct lbrcap_branch *kept = history->branches;
	const struct lbrcap_branch *branch, *end;
	u64 from = history->end, way_out = trim->last.to;

	for (left = left < history->wanted ? left : history->wanted; left; left -= batch) {
		batch = left < BATCH ? left : BATCH;
		branch = lbr_entries(trim->reader, history->wasted + history->nr, batch);
		for (end = branch + batch; branch < end; from = branch++->from) {
			if (unlikely(!is_plain_link(branch, from, way_out)) &&
			    !is_link(trim, branch, from))
				break;
			*kept++ = *branch;
		}
		history->nr = kept - history->branches;
		if (branch < end)
			return leads_to(branch, from) ? LBRCAP_HIT_CUT :
							flag_for_gap(trim, history, branch);
	}
	return 0;
}

void trim_any(const struct trim *trim, struct history *history)
{
	if (!trim->stopped_by_debug || !trim->ip)
		history->flags = pass_way_in(trim, history);
	if (!history->flags)
		history->flags = follow_chain(trim, history);

	/* An LBR that a debug exception stopped has no anchor. It should at least end nearby. */
	if (trim->stopped_by_debug && history->nr && extent_has(&trim->function, trim->ip) &&
	    history->branches->to < trim->function.start - MAX_PREFIX)
		history->flags = LBRCAP_HIT_STALE;
}
