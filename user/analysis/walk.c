// SPDX-License-Identifier: GPL-2.0
#include "analysis/walk.h"

#define MAX_RUN 1024 /* instructions */

struct walker {
	struct walk *walk;
	struct kernel *kernel;
	bool is_narrow; /* calls and jumps have left no entry, and are to be passed */
	size_t step;
};

static void add(struct walker *walker, const struct insn *insn, u64 next)
{
	*vector_add(walker->walk) = (struct executed){ insn, next, walker->step };
}

/* AMD may record a conditional branch under the instruction before it, fused with it. */
static const struct insn *fused_branch(struct walker *walker, const struct insn *insn, u64 next)
{
	const struct insn *following = insn_at(walker->kernel, insn_end(insn));

	return following && following->branch.flow == FLOW_COND &&
			       following->branch.target == next ?
		       following :
		       NULL;
}

/* A probed instruction hasn't run yet, nor has an interrupted one. */
static void end_run(struct walker *walker, const struct insn *insn, u64 next)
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

static bool follow_run(struct walker *walker, struct run run)
{
	const struct insn *first = insn_at(walker->kernel, run.start), *insn = first;
	bool may_cross = !walker->is_narrow && run.end - run.start <= MAX_CROSSING_RUN;

	for (size_t i = 0; insn && i < MAX_RUN; i++) {
		u64 next = silent_next(walker, insn);

		if (!may_cross && !insn_same_function(walker->kernel, first, insn))
			return false;
		if (run.end ? insn->addr == run.end : insn->branch.flow == FLOW_RETURN) {
			end_run(walker, insn, run.next);
			return true;
		}
		if (!next || (!walker->is_narrow && run.end && next > run.end))
			return false;
		add(walker, insn, next);
		insn = insn_at(walker->kernel, next);
	}
	return false;
}

bool walk_run(struct walk *walk, struct kernel *kernel, u32 branch_filter, struct run run)
{
	return (branch_filter & (BRANCH_ANY | BRANCH_COND)) &&
	       follow_run(&(struct walker){ walk, kernel }, run);
}

/* The last instruction so far. NULL at the start, and after a gap. */
static struct executed *last_executed(const struct walk *walk)
{
	struct executed *last = walk->len ? &vector_last(walk) : NULL;

	return last && last->insn ? last : NULL;
}

/* Whether the walk ends with this step, as a branch that its instruction can have made. */
static bool ends_with_step(const struct walker *walker, u64 to)
{
	const struct executed *last = last_executed(walker->walk);
	struct branch branch;

	if (!last || last->step != walker->step || last->next != to)
		return false;
	branch = last->insn->branch;
	if (walker->is_narrow && branch.flow != FLOW_COND)
		return false;
	return branch.flow != FLOW_NEXT && branch.flow <= FLOW_RETURN &&
	       (!branch.target || branch.target == to);
}

/* Adds the code from @start up to and with a step; or if that fails, a gap. */
static bool try_step(struct walker *walker, u64 start, const struct step *step)
{
	size_t before = walker->walk->len;

	/* A history may begin inside a thunk, whose "ret" can stand for a call. */
	if (!is_thunk(step->from->role) &&
	    follow_run(walker, (struct run){ start, step->from->addr, step->to->addr }) &&
	    ends_with_step(walker, step->to->addr))
		return true;
	walker->walk->len = before;
	add(walker, NULL, 0);
	return false;
}

/* With @start 0, or after a gap, the step's own branch is all that is known to have run. */
static void add_step(struct walker *walker, u64 start, const struct step *step)
{
	if (!start || !try_step(walker, start, step))
		try_step(walker, step->from->addr, step);
}

/* Passes wrappers: functions that come to a tail call before any conditional branch. */
static u64 skip_wrappers(struct walker *walker, u64 function)
{
	const struct insn *insn = insn_at(walker->kernel, function);

	for (size_t i = 0; insn && insn->branch.flow != FLOW_COND && i < MAX_RUN; i++) {
		u64 next = silent_next(walker, insn);

		insn = next ? insn_at(walker->kernel, next) : NULL;
		if (insn && insn->addr == insn->symbol &&
		    !kernel_same_function(walker->kernel, function, next))
			function = next;
	}
	return function;
}

/* Whether a call of @function can come to @end, or with 0 to its return, and leave no entry. */
static bool is_silently_reached(const struct walker *walker, u64 function, u64 end)
{
	AUTO_FREE struct walk walk = { 0 };

	return follow_run(&(struct walker){ &walk, walker->kernel, true },
			  (struct run){ function, end });
}

static bool has_conditional_branch(const struct walk *walk)
{
	vector_for_each(it, walk)
		if (it->insn && it->insn->branch.flow == FLOW_COND)
			return true;
	return false;
}

/* Returns the target of the last step, where the run to the return begins. */
static u64 add_all_steps(struct walker *walker, const struct path *path)
{
	u64 start = 0;

	vector_for_each(step, path) {
		struct executed *last = last_executed(walker->walk);

		/* ITS's mitigation makes thunks at boot. They have no name, and only jump on. */
		if (last && last->insn->branch.flow != FLOW_RETURN && start == step->from->addr &&
		    !step->from->function)
			last->next = step->to->addr;
		else
			add_step(walker, start, step);
		start = step->to->addr;
		walker->step++;
	}
	return start;
}

/*
 * Entries of other functions are passed over, so two of ours that seem to follow each other may be
 * of different calls. A kretprobe rules that out, since its entry handler cuts the history.
 */
static bool walk_conditional_branches(struct walker *walker, const struct site *site,
				      const struct path *path)
{
	bool may_span_calls = site->trigger != LBRCAP_ROUTE_KPROBE;
	u64 function = skip_wrappers(walker, site->addr), start = 0;

	for (; walker->step < path->len; walker->step++) {
		const struct step *step = &path->at[walker->step];

		if (!kernel_same_function(walker->kernel, step->from->addr, function) ||
		    (step->flow != FLOW_COND && step->flow != FLOW_NEXT))
			continue;
		if (may_span_calls && is_silently_reached(walker, function, step->from->addr)) {
			add(walker, NULL, 0);
			start = 0;
		}
		add_step(walker, start, step);
		start = step->to->addr;
	}
	if (!start) /* with no entry, only a function that has no choice is known */
		return follow_run(walker, (struct run){ function }) &&
		       !has_conditional_branch(walker->walk);
	if (may_span_calls && vector_last(path).to->addr != start &&
	    is_silently_reached(walker, function, 0))
		return false;
	return follow_run(walker, (struct run){ start });
}

void walk_path(struct walk *walk, struct kernel *kernel, u32 branch_filter, const struct site *site,
	       const struct path *path)
{
	struct walker walker = { walk, kernel, !(branch_filter & BRANCH_ANY) };
	bool has_returned = false;

	if (branch_filter & BRANCH_ANY)
		has_returned = follow_run(&walker, (struct run){ add_all_steps(&walker, path) });
	else if (branch_filter & BRANCH_COND)
		has_returned = walk_conditional_branches(&walker, site, path);
	if (!has_returned)
		add(&walker, NULL, 0);
}

void walk_cut_at_last_gap(struct walk *walk)
{
	size_t first = walk->len;

	while (first && walk->at[first - 1].insn)
		first--;
	walk->len -= first;
	if (first)
		memmove(walk->at, walk->at + first, walk->len * sizeof(*walk->at));
}
