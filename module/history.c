// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a frozen LBR, and keeps what is the program's own. From the newest entry on, it holds
 *
 *	the way in	from the probed instruction to the handler: "wasted";
 *	the history	which is wanted;
 *	perhaps a gap	where the LBR stood still, or an earlier hit, and what came before that.
 *
 * Entries are read one at a time and no further than needed, since an MSR is slow to read.
 */
#include <linux/hardirq.h>

#include "attach.h"
#include "history.h"
#include "keeper.h"
#include "lbr_cursor.h"
#include "nmi.h"
#include "path.h"

/* Call depth tracking moves the target of a direct call this far before the function. */
#define MAX_PREFIX 16

/* The call from the hook to ftrace's trampoline, and the trampoline's to the handler. */
#define FTRACE_WAY_IN 2

#define HIT_DOUBTFUL (LBRCAP_HIT_STALE | LBRCAP_HIT_DISTURBED | LBRCAP_HIT_EXHAUSTED)

/* The branch by which the CPU left the program for the capture path. */
static __always_inline bool is_anchor(const struct hit *hit, const struct lbrcap_branch *branch)
{
	return hit->ip ? branch->from == hit->ip : branch->to == path.trampoline;
}

/* The branch by which it came back from the visit before. */
static noinline bool is_way_out(const struct lbrcap_branch *branch)
{
	const struct way_out *out = this_cpu_ptr(&last_way_out);

	if (branch->to != out->to)
		return false;
	return out->function.size ? !extent_has(&out->function, branch->from) :
				    site_is_iret(branch->from);
}

/* No NMI interrupts another. A kprobe that is a trap only counts as one. */
static __always_inline bool follows_nmi(const struct hit *hit)
{
	return unlikely(this_cpu_read(nmi_log.recent)) && !(in_nmi() && hit->way_out);
}

/* With the filter "any" */

/*
 * A branch into a return thunk or within one. Some kernels use a thunk only for the returns at
 * certain addresses, so the self-test may not have met it; that one is a bare return instruction.
 */
static bool is_hop(const struct hit *hit, const struct lbrcap_branch *branch)
{
	const struct extent *function = &hit->probe->site.function;

	return path_is_hop(branch->to) ||
	       (branch->to == hit->history.end && extent_has(function, branch->from) &&
		!extent_has(function, branch->to));
}

/* The end of an interrupt that came between a return and its trampoline looks like the return. */
static bool ends_in_interrupt(const struct hit *hit)
{
	return !extent_has(&hit->probe->site.function, hit->history.end) &&
	       site_is_iret(hit->history.end);
}

/* Passes the way in and finds the history's end, or sets a flag. Returns the cursor's next slot. */
static noinline u32 pass_way_in(struct lbr_cursor cursor, struct hit *hit)
{
	struct history *history = &hit->history;
	struct lbrcap_branch branch = {};
	bool anchored = false;
	u32 slot;

	for (; history->wasted < lbr.about.depth; history->wasted++) {
		slot = cursor.slot;
		lbr_next(lbr.layout, &cursor, &branch, false);
		if (!branch.to)
			break;
		if (anchored && (hit->ip || !is_hop(hit, &branch))) {
			if (!hit->ip && ends_in_interrupt(hit))
				history->flags = LBRCAP_HIT_DISTURBED;
			return slot;
		}
		/* Another of our probes on this instruction may have had its turn, and its gap. */
		if (history->wasted && !lbr_runs_to(&branch, history->end) &&
		    !path_is_own(branch.to)) {
			history->flags = LBRCAP_HIT_DISTURBED;
			return slot;
		}
		history->end = branch.from;
		anchored |= is_anchor(hit, &branch);
	}
	history->flags = history->wasted ? LBRCAP_HIT_EXHAUSTED : LBRCAP_HIT_STALE;
	return cursor.slot;
}

/* For the branch at which lbr_follow() has stopped. */
static noinline bool ends_history(struct hit *hit, unsigned int nr)
{
	struct history *history = &hit->history;
	const struct lbrcap_branch *branch = &history->branches[nr];
	bool follows = lbr_leads_to(branch, nr ? branch[-1].from : history->end);

	if (follows && !is_way_out(branch))
		return false;
	if (follows || (nr && branch->to))
		history->flags = LBRCAP_HIT_CUT;
	else if (!nr && hit->stopped_by_debug)
		history->flags = LBRCAP_HIT_STALE;
	else if (!nr)
		history->flags = branch->to ? LBRCAP_HIT_DISTURBED : LBRCAP_HIT_EXHAUSTED;
	return true; /* with no flag where a context switch has wiped the rest */
}

/* An LBR that a debug exception stopped has no anchor. It should at least end in the function. */
static __always_inline bool ends_elsewhere(const struct hit *hit)
{
	const struct extent *function = &hit->probe->site.function;

	return extent_has(function, hit->ip) &&
	       hit->history.branches->to < function->start - MAX_PREFIX;
}

/* In AMD's safe return, an NMI may go back to another address than its handlers were shown. */
static noinline void cut_at_nmi(struct history *history)
{
	unsigned int nr;

	for (nr = 0; nr < history->nr; nr++) {
		if (nmi_passes(history->branches[nr].from)) {
			history->nr = nr;
			history->flags = LBRCAP_HIT_CUT;
		}
	}
}

static __always_inline void read_any(enum lbr_layout layout, struct hit *hit)
{
	struct history *history = &hit->history;
	struct lbr_cursor cursor __uninitialized;
	unsigned int nr = 0, max;
	u64 from;

	lbr_open(layout, &cursor);
	if (unlikely(hit->stopped_by_debug)) {
		/* Nothing is wasted. */
	} else if (likely(hit->ip && lbr_second_is_from(layout, &cursor, hit->ip))) {
		history->wasted = FTRACE_WAY_IN;
		lbr_pass(layout, &cursor, FTRACE_WAY_IN);
	} else {
		cursor.slot = pass_way_in(cursor, hit);
	}

	max = history->flags ? 0 : min_t(u32, history->wanted, lbr.about.depth - history->wasted);
	for (from = history->end; nr < max; from = history->branches[nr++].from) {
		nr += lbr_follow(layout, &cursor, history->branches + nr, max - nr, from,
				 this_cpu_read(last_way_out.to));
		if (likely(nr == max) || ends_history(hit, nr))
			break;
	}
	history->nr = nr;

	if (follows_nmi(hit))
		cut_at_nmi(history);
	if (unlikely(hit->stopped_by_debug) && nr && ends_elsewhere(hit))
		history->flags = LBRCAP_HIT_STALE;
	if (unlikely(lbr_has_moved(layout, &cursor)))
		history->flags = LBRCAP_HIT_DISTURBED;
}

/* With a narrow filter: there may be no anchor and are no runs, so the learned path decides. */

struct scan {
	struct lbr_cursor cursor;
	unsigned int nr;
	struct lbrcap_branch branches[LBRCAP_MAX_DEPTH];
};

static DEFINE_PER_CPU(struct scan, scans);

static struct scan *scan_open(void)
{
	struct scan *scan = this_cpu_ptr(&scans);

	lbr_open(lbr.layout, &scan->cursor);
	scan->nr = 0;
	return scan;
}

/* The branch of this age, which is at most one more than any before it; NULL past the oldest. */
static const struct lbrcap_branch *scan_at(struct scan *scan, unsigned int age)
{
	if (age >= lbr.about.depth)
		return NULL;
	if (age == scan->nr)
		lbr_next(lbr.layout, &scan->cursor, &scan->branches[scan->nr++], true);
	return scan->branches[age].to ? &scan->branches[age] : NULL;
}

/*
 * The way in is the newest run of branches in the path, back to the last one that can open it.
 * Older ones of the run are in a helper that the program has called too.
 */
static void find_way_in(struct scan *scan, struct hit *hit)
{
	unsigned long detour = hit->ip ? site_detour(hit->ip) : 0;
	const struct lbrcap_branch *branch;
	unsigned int age, role;

	for (age = 0; (branch = scan_at(scan, age)); age++) {
		if (is_anchor(hit, branch)) {
			hit->history.wasted = age + 1;
			return;
		}
		role = path_role(branch, detour);
		if (!role)
			return;
		if (role & PATH_MARK) {
			hit->history.flags = LBRCAP_HIT_CUT; /* with nothing since that visit */
			return;
		}
		if (role & (PATH_OPENS | PATH_OWN))
			hit->history.wasted = age + 1;
	}
	if (age == lbr.about.depth)
		hit->history.wasted = age;
}

/*
 * The filter hides an NMI's last branch, so its end can't be parted from what follows, and it may
 * have come after the probed instruction. Its mark is no help: the end alone can fill the LBR.
 */
static bool holds_end_of_nmi(struct scan *scan, const struct hit *hit)
{
	const struct lbrcap_branch *branch;
	unsigned int age = hit->history.wasted;

	for (; (branch = scan_at(scan, age)) && !path_is_own(branch->from); age++)
		if (nmi_passes(branch->from) || nmi_passes(branch->to))
			return true;
	return false;
}

static noinline void read_narrow(struct hit *hit)
{
	struct history *history = &hit->history;
	const struct lbrcap_branch *branch;
	unsigned long last_insn = this_cpu_read(last_way_out.insn);
	unsigned long last_detour = last_insn ? site_detour(last_insn) : 0;
	struct scan *scan = scan_open();

	/* Nothing here would part another tracer's handler from the program. */
	if (hit->probe->route->has_company && hit->probe->route->has_company(hit->probe)) {
		history->flags = LBRCAP_HIT_DISTURBED | LBRCAP_HIT_SHARED;
		return;
	}
	/* A debug exception's code is too long and too changeable to be learned. */
	if (hit->by_breakpoint)
		history->wasted = hit->stopped_by_debug ? 0 : lbr.about.depth;
	else
		find_way_in(scan, hit);
	if (history->wasted == lbr.about.depth)
		history->flags = LBRCAP_HIT_EXHAUSTED;
	else if (follows_nmi(hit) && holds_end_of_nmi(scan, hit))
		history->flags = LBRCAP_HIT_DISTURBED;

	while (!history->flags && history->nr < history->wanted &&
	       (branch = scan_at(scan, history->wasted + history->nr))) {
		if (is_way_out(branch) || path_role(branch, last_detour) & (PATH_CLOSES | PATH_OWN))
			history->flags = LBRCAP_HIT_CUT;
		else
			history->branches[history->nr++] = *branch;
	}
	if (lbr_has_moved(lbr.layout, &scan->cursor))
		history->flags = LBRCAP_HIT_DISTURBED;
}

/* What speaks against the LBR before any entry is read. */
static __always_inline u8 doubt_in_advance(const struct hit *hit)
{
	if (unlikely(hit->by_breakpoint)) {
		/* A PMI may have frozen it early, or its handler have turned it on again. */
		if (hit->stopped_by_debug ? this_cpu_read(nmi_log.unmarked) :
					    path.debug_stops_lbr && lbr_was_on(hit->control))
			return LBRCAP_HIT_DISTURBED;
	} else if (unlikely(hit->stopped_by_debug)) {
		return LBRCAP_HIT_STALE; /* by somebody else's, at some time */
	}
	if (unlikely(!(lbr_was_on(hit->control) || hit->stopped_by_debug) ||
		     !keeper_is_in_charge() || lbr_frozen_by_pmi()))
		return LBRCAP_HIT_STALE;
	return 0;
}

/* A copy of read_any() for each layout, since its loop is most of a hit's instructions. */
static __always_inline void read_lbr(struct hit *hit)
{
	if (filter_is_narrow(keeper_filter))
		read_narrow(hit);
	else if (lbr.layout == LBR_LAYOUT_INFO)
		read_any(LBR_LAYOUT_INFO, hit);
	else if (lbr.layout == LBR_LAYOUT_ARCH)
		read_any(LBR_LAYOUT_ARCH, hit);
	else if (lbr.layout == LBR_LAYOUT_AMD)
		read_any(LBR_LAYOUT_AMD, hit);
	else if (lbr.layout == LBR_LAYOUT_FLAGS)
		read_any(LBR_LAYOUT_FLAGS, hit);
	else
		read_any(LBR_LAYOUT_TIME, hit);
}

unsigned int hit_history(struct hit *hit, struct lbrcap_branch *branches, unsigned int max)
{
	struct history *history = &hit->history;
	unsigned int nr;

	if (unlikely(history->wanted >= max)) {
		nr = min_t(unsigned int, history->nr, max);
		if (branches != history->branches)
			memcpy(branches, history->branches, nr * sizeof(*branches));
		return nr;
	}

	*history = (struct history){ .branches = branches, .end = hit->ip, .wanted = max };
	history->flags = doubt_in_advance(hit);
	if (likely(!history->flags))
		read_lbr(hit);
	if (unlikely(history->flags & HIT_DOUBTFUL)) {
		history->nr = 0;
		history->end = hit->ip;
	}
	return history->nr;
}

unsigned int hit_untrimmed(struct hit *hit, struct lbrcap_branch *branches)
{
	const struct lbrcap_branch *branch;
	struct scan *scan;
	unsigned int nr;

	if (doubt_in_advance(hit))
		return 0;
	scan = scan_open();
	for (nr = 0; (branch = scan_at(scan, nr)); nr++)
		branches[nr] = *branch;
	return nr;
}
