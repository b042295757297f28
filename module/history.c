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
#include "attach.h"
#include "history.h"
#include "keeper.h"
#include "path.h"

/* Of code with no taken branch in it. A longer run reads as a gap, which only costs history. */
#define MAX_RUN 8192

/* Call depth tracking moves the target of a direct call this far before the function. */
#define MAX_PREFIX 16

#define HIT_DOUBTFUL (LBRCAP_HIT_STALE | LBRCAP_HIT_DISTURBED | LBRCAP_HIT_EXHAUSTED)

/* Without a gap, the CPU ran straight from one branch's target to the next one's source. */
static __always_inline bool runs_to(const struct lbrcap_branch *older, u64 from)
{
	return from - older->to <= MAX_RUN;
}

/* The branch by which the CPU left the program for the capture path. */
static __always_inline bool is_anchor(const struct hit *hit, const struct lbrcap_branch *branch)
{
	return hit->ip ? branch->from == hit->ip : branch->to == path.trampoline;
}

/* The branch by which it came back from the visit before. */
static noinline bool is_way_out(const struct lbrcap_branch *branch)
{
	const struct way_out *out = capture_last_way_out();

	if (branch->to != out->to)
		return false;
	return out->function.size ? !extent_has(&out->function, branch->from) :
				    site_is_iret(branch->from);
}

/* With the filter "any" */

/* Passes the way in. Returns the flag to give up with, or 0. */
static __always_inline u8 find_anchor(enum lbr_layout layout, struct lbr_cursor *cursor,
				      struct hit *hit, u64 *from)
{
	struct lbrcap_branch branch;

	*from = 0;
	do {
		if (!cursor->left--)
			return LBRCAP_HIT_EXHAUSTED;
		lbr_next(layout, cursor, &branch, false);
		if (unlikely(!branch.to))
			return hit->history.wasted ? LBRCAP_HIT_EXHAUSTED : LBRCAP_HIT_STALE;
		/* Another of our probes on this instruction may have had its turn, and its gap. */
		if (*from && unlikely(!runs_to(&branch, *from)) && !path_is_own(branch.to))
			return LBRCAP_HIT_DISTURBED;
		*from = branch.from;
		hit->history.wasted++;
	} while (!is_anchor(hit, &branch));
	return 0;
}

/* Reads the newest branch of the history. Returns the flag to give up with, or 0. */
static __always_inline u8 read_newest(enum lbr_layout layout, struct lbr_cursor *cursor,
				      struct hit *hit, struct lbrcap_branch *branch)
{
	const struct extent *function = &hit->probe->site.function;
	u64 from = hit->ip;
	u8 doubt;

	if (!hit->stopped_by_debug) {
		doubt = find_anchor(layout, cursor, hit, &from);
		if (doubt)
			return doubt;
	}
	for (;; from = branch->from, hit->history.wasted++) {
		if (!cursor->left--)
			return LBRCAP_HIT_EXHAUSTED;
		lbr_next(layout, cursor, branch, true);
		if (unlikely(!branch->to))
			return hit->history.wasted ? LBRCAP_HIT_EXHAUSTED : LBRCAP_HIT_STALE;
		if (unlikely(!runs_to(branch, from)))
			return hit->stopped_by_debug ? LBRCAP_HIT_STALE : LBRCAP_HIT_DISTURBED;
		if (hit->ip || !path_is_hop(branch->to))
			break;
	}
	/* An LBR that a debug exception has stopped bears no other sign of being fresh. */
	if (hit->stopped_by_debug && extent_has(function, from) &&
	    branch->to < function->start - MAX_PREFIX)
		return LBRCAP_HIT_STALE;
	hit->history.end = from;
	return 0;
}

/* For a branch that looks odd. @from is the source of the next newer one. */
static noinline bool ends_history(struct hit *hit, const struct lbrcap_branch *branch, u64 from)
{
	bool from_user = (s64)from >= -1; /* where the filter may have hidden any number */

	if (!branch->to)
		return true; /* wiped by a context switch */
	if (!is_way_out(branch) && (from_user || runs_to(branch, from)))
		return false;
	hit->history.flags = LBRCAP_HIT_CUT;
	return true;
}

static __always_inline void read_any(enum lbr_layout layout, struct hit *hit)
{
	struct history *history = &hit->history;
	struct lbrcap_branch *branch = history->branches, *end;
	u64 way_out = capture_last_way_out()->to, from;
	struct lbr_cursor cursor;

	lbr_open(layout, &cursor);
	history->flags = read_newest(layout, &cursor, hit, branch);
	if (unlikely(history->flags))
		goto done;
	if (unlikely(branch->to == way_out) && is_way_out(branch)) {
		history->flags = LBRCAP_HIT_CUT;
		goto done;
	}

	end = branch + min_t(u32, history->wanted, cursor.left + 1);
	for (from = branch++->from; branch != end; from = branch++->from) {
		lbr_next(layout, &cursor, branch, true);
		if (unlikely(!runs_to(branch, from) || branch->to == way_out) &&
		    ends_history(hit, branch, from))
			break;
	}
	history->nr = branch - history->branches;
done:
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

static void read_narrow(struct hit *hit)
{
	struct history *history = &hit->history;
	const struct lbrcap_branch *branch;
	struct scan *scan = scan_open();

	if (!hit->stopped_by_debug)
		find_way_in(scan, hit);
	if (history->wasted == lbr.about.depth)
		history->flags = LBRCAP_HIT_EXHAUSTED;

	while (!history->flags && history->nr < history->wanted &&
	       (branch = scan_at(scan, history->wasted + history->nr))) {
		if (is_way_out(branch) || path_role(branch, 0) & (PATH_CLOSES | PATH_OWN))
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
	if (unlikely(hit->probe->route->id == LBRCAP_ROUTE_BREAKPOINT)) {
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
	if (unlikely(history->flags & HIT_DOUBTFUL))
		history->nr = 0;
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
