// SPDX-License-Identifier: GPL-2.0
/*
 * A narrow branch filter may hide the anchor, and leaves no chain from one entry to the next. So
 * the way in and the way out are known by their addresses, which the self-test has learned.
 */
#include "capture/nmi.h"
#include "capture/trim.h"

/* NULL past the oldest. */
static const struct lbrcap_branch *branch_at(const struct trim *trim, unsigned int age)
{
	const struct lbrcap_branch *branch;

	if (age >= trim->depth)
		return NULL;
	branch = lbr_entry(trim->reader, age, LBR_ENDS);
	return branch->to ? branch : NULL;
}

/*
 * The way in is the newest run of branches in the overhead, back to the last one that can open it.
 * Older ones of the run are in a helper that the program has called too.
 */
static void find_way_in(const struct trim *trim, struct history *history)
{
	unsigned long trampoline = trim->ip && !trim->ip_follows_call ? text_target(trim->ip) : 0;
	const struct lbrcap_branch *branch;
	unsigned int age, role;

	for (age = 0; (branch = branch_at(trim, age)); age++) {
		if (trim_is_anchor(trim, branch)) {
			history->wasted = age + 1;
			return;
		}
		role = overhead_role(branch, trampoline);
		if (!role)
			return;
		if (role & ROLE_MARK) {
			history->flags = LBRCAP_HIT_CUT; /* with nothing since that visit */
			return;
		}
		if (role & (ROLE_OPENS | ROLE_OWN))
			history->wasted = age + 1;
	}
	if (age == trim->depth)
		history->wasted = age;
}

/* The function's own return is no part of its history. Those of its callees look the same. */
static void pass_return_thunk(const struct trim *trim, struct history *history)
{
	const struct lbrcap_branch *branch = branch_at(trim, history->wasted);

	if (!branch)
		return;
	if ((overhead.thunk_call && branch->from == overhead.thunk_call) ||
	    (extent_has(&trim->function, branch->from) &&
	     !extent_has(&trim->function, branch->to) && text_jumps_to_return(branch->from)))
		history->wasted++;
}

/* Whether the way in surely ends here: what is older may otherwise be its unlearned start. */
static bool has_reached_program(const struct trim *trim, unsigned int wasted)
{
	const struct lbrcap_branch *branch = wasted ? branch_at(trim, wasted - 1) : NULL;

	if (branch && trim_is_anchor(trim, branch))
		return true;
	branch = branch_at(trim, wasted);
	return !branch || extent_has(&trim->function, branch->from) ||
	       extent_has(&trim->function, branch->to);
}

/*
 * The filter hides an NMI's last branch, so its end can't be parted from what follows, and it may
 * have come after the probed instruction. Its mark is no help: the end alone can fill the LBR.
 */
static bool holds_end_of_nmi(const struct trim *trim, unsigned int age)
{
	const struct lbrcap_branch *branch;

	for (; (branch = branch_at(trim, age)) && !overhead_is_own(branch->from); age++)
		if (nmi_passes(branch->from) || nmi_passes(branch->to))
			return true;
	return false;
}

void trim_narrow(const struct trim *trim, struct history *history)
{
	unsigned long last_trampoline = trim->last.insn ? text_target(trim->last.insn) : 0;
	const struct lbrcap_branch *branch;
	unsigned int age;

	/* A debug exception's code is too long and too changeable to be learned. */
	if (trim->in_debug_exception)
		history->wasted = trim->stopped_by_debug ? 0 : trim->depth;
	else
		find_way_in(trim, history);
	if (!trim->ip && !history->flags)
		pass_return_thunk(trim, history);
	if (trim->is_partly_learned && !trim->in_debug_exception && !history->flags &&
	    !has_reached_program(trim, history->wasted))
		history->wasted = trim->depth;
	if (history->wasted == trim->depth)
		history->flags = LBRCAP_HIT_EXHAUSTED;
	else if (trim->follows_nmi && holds_end_of_nmi(trim, history->wasted))
		history->flags = LBRCAP_HIT_DISTURBED;

	age = history->wasted;
	while (!history->flags && history->nr < history->wanted &&
	       (branch = branch_at(trim, age))) {
		if (trim_is_way_out(trim, branch) || trim_is_firmware(trim, branch) ||
		    overhead_role(branch, last_trampoline) & (ROLE_CLOSES | ROLE_OWN))
			history->flags = LBRCAP_HIT_CUT;
		else
			history->branches[history->nr++] = *lbr_entry(trim->reader, age++, LBR_ALL);
	}
}
