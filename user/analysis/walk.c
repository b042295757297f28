// SPDX-License-Identifier: GPL-2.0
#include "analysis/walk.h"
#include "model/names.h"

#define MAX_LEG 1024 /* instructions */

struct walker {
	struct trail *trail;
	struct places *places;
	bool is_narrow; /* calls and jumps have left no entry, and are to be passed */
	size_t step;
};

static void add(struct walker *walker, const struct insn *insn, u64 next)
{
	*vector_next(&walker->trail->all) = (struct executed){ insn, next, walker->step };
}

/* AMD may record a conditional branch under the instruction before it, fused with it. */
static const struct insn *fused_branch(struct walker *walker, const struct insn *insn, u64 next)
{
	const struct insn *following = places_insn(walker->places, insn_end(insn));

	return following && following->branch.flow == FLOW_COND &&
			       following->branch.target == next ?
		       following :
		       NULL;
}

/* A probed instruction hasn't run yet, nor has an interrupted one. */
static void end_leg(struct walker *walker, const struct insn *insn, u64 next)
{
	enum flow flow = insn->branch.flow;
	const struct insn *fused =
		next && flow == FLOW_NEXT ? fused_branch(walker, insn, next) : NULL;

	if (fused) {
		add(walker, insn, fused->addr);
		add(walker, fused, next);
	} else if (next ? flow != FLOW_NEXT : flow == FLOW_RETURN) {
		add(walker, insn, next);
	}
}

/* Where it goes if it leaves no entry; 0 if it must leave one. */
static u64 silent_next(const struct walker *walker, const struct insn *insn)
{
	struct branch branch = insn->branch;

	if (branch.flow == FLOW_NEXT || branch.flow == FLOW_COND)
		return insn_end(insn);
	if (!walker->is_narrow)
		return 0;
	if (branch.flow == FLOW_CALL && !insn->never_returns)
		return insn_end(insn);
	return branch.flow == FLOW_JUMP ? branch.target : 0;
}

static bool walk(struct walker *walker, struct leg leg)
{
	const struct insn *first = places_insn(walker->places, leg.start), *insn = first;
	bool may_cross = !walker->is_narrow && leg.end - leg.start <= MAX_CROSSING_RUN;

	for (size_t i = 0; insn && i < MAX_LEG; i++) {
		u64 next = silent_next(walker, insn);

		if (!may_cross && !insn_same_function(walker->places->kernel, first, insn))
			return false;
		if (leg.end ? insn->addr == leg.end : insn->branch.flow == FLOW_RETURN) {
			end_leg(walker, insn, leg.next);
			return true;
		}
		if (!next || (!walker->is_narrow && leg.end && next > leg.end))
			return false;
		add(walker, insn, next);
		insn = places_insn(walker->places, next);
	}
	return false;
}

bool walk_leg(struct trail *trail, struct places *places, u32 branch, struct leg leg)
{
	return (branch & (BRANCH_ANY | BRANCH_COND)) &&
	       walk(&(struct walker){ trail, places }, leg);
}

/* Whether the trail ends with this step, as a branch that its instruction can have made. */
static bool ends_with_step(const struct walker *walker, u64 to)
{
	const struct trail *trail = walker->trail;
	const struct executed *last = trail->all.len ? &trail->all.at[trail->all.len - 1] : NULL;
	struct branch branch;

	if (!last || last->step != walker->step || last->next != to)
		return false;
	branch = last->insn->branch;
	if (walker->is_narrow && branch.flow != FLOW_COND)
		return false;
	return branch.flow != FLOW_NEXT && branch.flow <= FLOW_RETURN &&
	       (!branch.target || branch.target == to);
}

/* Adds the code from @start up to and with a step; or with @start 0, the step alone. */
static bool walk_step(struct walker *walker, u64 start, const struct step *step)
{
	u64 from = step->from->addr, to = step->to->addr;

	/* A history may begin inside a thunk, whose "ret" can stand for a call. */
	if (step->from->role == ROLE_INDIRECT_THUNK || step->from->role == ROLE_RETURN_THUNK)
		return false;
	return walk(walker, (struct leg){ start ? start : from, from, to }) &&
	       ends_with_step(walker, to);
}

/* The mitigation of ITS makes thunks at boot. They have no name, and only jump on. */
static bool is_nameless_thunk(const struct trail *trail, u64 start, const struct step *step)
{
	return trail->all.len && start == step->from->addr && !step->from->function &&
	       trail->all.at[trail->all.len - 1].insn->branch.flow != FLOW_RETURN;
}

/* Passes wrappers: functions that come to a tail call before any conditional branch. */
static u64 skip_wrappers(struct walker *walker, u64 function)
{
	const struct insn *insn = places_insn(walker->places, function);

	for (size_t i = 0; insn && insn->branch.flow != FLOW_COND && i < MAX_LEG; i++) {
		u64 next = silent_next(walker, insn);

		insn = next ? places_insn(walker->places, next) : NULL;
		if (insn && insn->addr == insn->symbol &&
		    !kernel_same_function(walker->places->kernel, function, next))
			function = next;
	}
	return function;
}

/* Whether a call of @function can come to @end, or with 0 to its return, and leave no entry. */
static bool is_silently_reached(const struct walker *walker, u64 function, u64 end)
{
	struct trail trail = { { 0 } };
	bool is_reached = walk(&(struct walker){ &trail, walker->places, true },
			       (struct leg){ function, end });

	trail_free(&trail);
	return is_reached;
}

static bool has_conditional_branch(const struct trail *trail)
{
	for (size_t i = 0; i < trail->all.len; i++)
		if (trail->all.at[i].insn->branch.flow == FLOW_COND)
			return true;
	return false;
}

static bool walk_all_branches(struct walker *walker, const struct step *steps, size_t nr_steps)
{
	struct trail *trail = walker->trail;
	u64 start = 0;

	for (; walker->step < nr_steps; walker->step++) {
		const struct step *step = &steps[walker->step];

		if (is_nameless_thunk(trail, start, step)) {
			trail->all.at[trail->all.len - 1].next = step->to->addr;
		} else if (!walk_step(walker, start, step)) {
			trail->all.len = 0;
			if (!walk_step(walker, 0, step))
				trail->all.len = 0;
		}
		start = step->to->addr;
	}
	return walk(walker, (struct leg){ start });
}

/*
 * Entries of other functions are passed over, so two of ours that seem to follow each other may be
 * of different calls. A kretprobe rules that out, since its entry handler cuts the history.
 */
static bool walk_conditional_branches(struct walker *walker, const struct site *site,
				      const struct step *steps, size_t nr_steps)
{
	bool may_span_calls = site->route != LBRCAP_ROUTE_KPROBE;
	u64 function = skip_wrappers(walker, site->addr), start = 0;
	struct trail *trail = walker->trail;

	for (; walker->step < nr_steps; walker->step++) {
		const struct step *step = &steps[walker->step];

		if (!kernel_same_function(walker->places->kernel, step->from->addr, function) ||
		    (step->flow != FLOW_COND && step->flow != FLOW_NEXT))
			continue;
		if ((may_span_calls && is_silently_reached(walker, function, step->from->addr)) ||
		    !walk_step(walker, start, step)) {
			trail->all.len = 0;
			if (!walk_step(walker, 0, step))
				trail->all.len = 0;
		}
		start = step->to->addr;
	}
	if (!start) /* with no entry, only a function that has no choice is known */
		return walk(walker, (struct leg){ function }) && !has_conditional_branch(trail);
	if (may_span_calls && steps[nr_steps - 1].to->addr != start &&
	    is_silently_reached(walker, function, 0))
		return false;
	return walk(walker, (struct leg){ start });
}

void walk_to_return(struct trail *trail, struct places *places, u32 branch, const struct site *site,
		    const struct step *steps, size_t nr_steps)
{
	struct walker walker = { trail, places, !(branch & BRANCH_ANY) };
	bool has_returned = false;

	if (branch & BRANCH_ANY)
		has_returned = walk_all_branches(&walker, steps, nr_steps);
	else if (branch & BRANCH_COND)
		has_returned = walk_conditional_branches(&walker, site, steps, nr_steps);
	if (!has_returned)
		trail->all.len = 0;
}

void trail_free(struct trail *trail)
{
	free(trail->all.at);
}
