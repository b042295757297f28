// SPDX-License-Identifier: GPL-2.0
/*
 * As in decide_value.c, it is the last fork whose other way could have led to success. Here the
 * whole call is known, so the search goes on where that one has to stop: past a way to recover, and
 * into the caller of a function that only fails.
 */
#include "analysis/find_fork.h"
#include "analysis/other_way.h"

#define MAX_FORKS 4096	    /* of one activation; the older ones are left out */
#define NO_CASE	  0x1234567 /* so far from one case of a switch, there is no other */

struct fork {
	const struct moment *moment;
	struct machine before;
};

/* In one activation. */
struct search {
	struct value_flow *flow;
	const struct replay *replay;
	u32 maker; /* the instruction, or the call, that has given it the constant */
	u32 end;
	struct known_callee callee;
	u32 made; /* the instruction that has loaded it, here or in a callee */

	VECTOR(struct fork) forks;
	bool has_all_forks;
	u32 origin; /* of the constant, in the machines */
	struct settled_forks settled;
};

/* A choice that leaves no other way to explore: a switch's table, a pointer to call, or a fault. */
static bool is_leap(const struct search *search, const struct moment *moment)
{
	const struct branch *branch = &moment->insn->branch;

	return search->replay->facts.at[moment->index].has_faulted ||
	       (branch->flow == FLOW_JUMP && !branch->target);
}

static void gather_forks(struct search *search)
{
	struct activation *activation = flow_activation(search->flow, search->end);
	size_t first = activation->moments.len, count = 0;
	struct machine machine;

	while (first && count < MAX_FORKS)
		count += insn_is_fork(activation->moments.at[--first].insn);
	search->has_all_forks = !first;
	machine_start(&machine, search->flow->kernel,
		      (s32)search->replay->facts.at[search->end].source.value);
	machine.callee = &search->callee;
	for (size_t i = 0; i < activation->moments.len; i++) {
		struct moment *moment = &activation->moments.at[i];

		if (moment->index == NOT_WALKED)
			continue;
		moment->condition = search->replay->facts.at[moment->index].condition;
		if (moment->index == search->maker)
			search->origin = FIRST_INSN_ORIGIN + i;
		if (i >= first && (moment->condition || is_leap(search, moment)))
			*vector_add(&search->forks) = (struct fork){ moment, machine };
		machine_execute(&machine, moment->insn, FIRST_INSN_ORIGIN + i, moment->condition);
		if (moment->condition)
			machine_learn(&machine, moment->insn, moment->condition);
	}
}

static bool is_the_constant(const struct search *search, const struct value *value)
{
	return value->is_constant && value->origin == search->origin;
}

/*
 * After the constant is loaded, a fork may be its check, as in "err = -EINVAL; if (bad) goto out".
 * But it may also be a way to recover, as in "return done ?: err". To that one other values come
 * too.
 */
static bool is_way_to_recover(const struct search *search, const struct fork *fork)
{
	const struct insn *maker = search->replay->walk.at[search->maker].insn;
	s32 wanted = fork->before.wanted;

	if (fork->moment->index <= search->maker ||
	    cfg_dominates(cfg_of(search->flow->kernel, maker), maker, fork->moment->insn->addr))
		return false;
	for (int reg = 0; reg < NR_REGISTERS; reg++) {
		struct operand storage = { OPERAND_REGISTER, .reg = reg };

		if (is_the_constant(search, &fork->before.registers[reg]) &&
		    value_is(&fork->before.registers[reg], wanted) &&
		    !is_always(definitions_at(search->flow->kernel, fork->moment->insn, &storage),
			       wanted))
			return true;
	}
	return false;
}

/* The machine loses sight of a value in memory, and the replay doesn't. */
static bool tests_the_constant(const struct search *search, const struct fork *fork)
{
	const struct replay *replay = search->replay;
	u32 compare = replay->facts.at[fork->moment->index].flags_maker;

	return compare != NO_MAKER && compare > search->maker && is_error(fork->before.wanted) &&
	       provenance_of(replay, search->flow->kernel, replay->facts.at[compare].dest.maker)
			       .maker == search->made;
}

static enum prospect other_way(struct search *search, const struct fork *fork)
{
	const struct moment *moment = fork->moment;

	/* It only repeats an earlier choice: of the constants to load, or by an equal test. */
	if (machine_condition(&fork->before, moment->insn))
		return STILL_FAILS;
	return explore_fork(&fork->before, moment->insn,
			    moment->condition == IS_TRUE ? IS_FALSE : IS_TRUE, &search->settled);
}

/* Whether it has found a variable equal to a constant. */
static bool matches_case(const struct fork *fork)
{
	const struct flags *flags = &fork->before.flags;

	return flags->set_by && flags->set_by->operation == OP_COMPARE &&
	       flags->inputs[1].is_constant && value_is_copy(&flags->inputs[0]) &&
	       fork->moment->insn->condition == IF_EQUAL + (fork->moment->condition == IS_FALSE);
}

static bool tests_same_variable(const struct fork *a, const struct fork *b)
{
	return a->before.flags.inputs[0].origin == b->before.flags.inputs[0].origin;
}

/* The other way of @fork, if the variable that @match has tested is the case's plus @offset. */
static enum prospect other_way_in_case(struct search *search, struct fork fork,
				       const struct fork *match, s64 offset)
{
	struct flags flags = fork.before.flags;

	fork.before.flags = match->before.flags;
	fork.before.flags.inputs[1].number += offset;
	machine_learn(&fork.before, match->moment->insn, match->moment->condition);
	fork.before.flags = flags;
	return other_way(search, &fork);
}

/*
 * A compiler may turn "switch (op) { case ADD: if (found) ..." inside out, with a copy of the
 * switch on each way of the test. Then @check is only part of that switch, and the test comes
 * before it.
 */
static const struct fork *pass_copied_switch(struct search *search, const struct fork *check)
{
	const struct fork *end = search->forks.at + search->forks.len, *match = check + 1,
			  *fork = check;

	while (match < end && !(matches_case(match) && tests_same_variable(match, check)))
		match++;
	while (match < end && fork > search->forks.at && tests_same_variable(fork, match))
		fork--;
	if (fork == check || !fork->moment->condition || tests_same_variable(fork, match))
		return check;
	return other_way_in_case(search, *fork, match, 0) == MAY_SUCCEED &&
			       other_way_in_case(search, *fork, match, NO_CASE) == STILL_FAILS ?
		       fork :
		       check;
}

static struct fork_search search_forks(struct search *search)
{
	AUTO_DROP struct table tried = { 0 };

	for (size_t i = search->forks.len; i--;) {
		const struct fork *fork = &search->forks.at[i];
		const struct moment *moment = fork->moment;
		u32 index = moment->index;
		enum prospect prospect;

		if (search->replay->facts.at[index].has_faulted)
			return (struct fork_search){ FOUND_FAULT, index };
		if (is_leap(search, moment) && index > search->maker)
			continue;
		if (is_leap(search, moment))
			return (struct fork_search){ insn_same_function(search->flow->kernel,
									moment->insn,
									moment[1].insn) ?
							     FOUND_FORK :
							     FOUND_NO_CHOICE,
						     index };
		/* In a loop, a few rounds stand for all. */
		if (search->forks.len - i > MAX_FORKS / 16 &&
		    !table_mark(&tried, 2 * moment->insn->addr + (moment->condition == IS_TRUE)))
			continue;
		prospect = other_way(search, fork);
		if (prospect == STILL_FAILS)
			continue;
		/* Whatever that result is, the way to it has avoided the constant's instruction. */
		if (prospect == UNCLEAR_RESULT && index <= search->maker)
			prospect = MAY_SUCCEED;
		if (!is_way_to_recover(search, fork) && !tests_the_constant(search, fork))
			return (struct fork_search){
				prospect == MAY_SUCCEED ? FOUND_FORK : FOUND_NOTHING,
				pass_copied_switch(search, fork)->moment->index
			};
		*vector_add(&search->settled) =
			(struct settled_fork){ moment->insn, moment->condition };
	}
	return (struct fork_search){ search->has_all_forks && !search->settled.len ?
					     FOUND_NO_CHOICE :
					     FOUND_NOTHING,
				     NO_MAKER };
}

static struct fork_search search_activation(struct search search)
{
	struct fork_search found = { FOUND_NOTHING };

	if (search.end == NO_MAKER || replay_is_skip(&search.replay->walk.at[search.end]))
		return found;
	gather_forks(&search);
	found = search_forks(&search);
	free(search.forks.at);
	free(search.settled.at);
	return found;
}

static u32 end_of_activation(const struct replay *replay, u32 index)
{
	u32 call = replay->facts.at[index].call;

	return call == NO_MAKER ? replay->walk.len - 1 : replay->facts.at[call].end;
}

/* For an error that goes out through a pointer, as in "*err = -EBADF; return NULL". */
static bool find_own_result(const struct replay *replay, struct kernel *kernel, u32 end, u32 *maker)
{
	struct provenance result = provenance_of(replay, kernel, end);

	*maker = result.maker;
	return result.kind == MADE_AS_CONSTANT && result.left_by == end;
}

struct fork_search find_fork(struct value_flow *flow, const struct replay *replay,
			     const struct provenance *made, u32 tester)
{
	struct search search = { flow,
				 replay,
				 made->maker,
				 end_of_activation(replay, made->maker),
				 { made->passed_through },
				 made->maker };
	struct fork_search found = { FOUND_NOTHING };

	if (search.end == NO_MAKER ||
	    (made->left_by == NO_MAKER &&
	     !find_own_result(replay, flow->kernel, search.end, &search.maker)))
		return found;
	for (;;) {
		u32 call = replay->facts.at[search.maker].call;

		found = search_activation(search);
		if (found.kind != FOUND_NO_CHOICE || found.index != NO_MAKER || call == NO_MAKER ||
		    !replay->walk.at[call].insn->branch.target ||
		    (tester != NO_MAKER &&
		     replay->facts.at[call].call == replay->facts.at[tester].call))
			return found;
		search.maker = call;
		search.end = end_of_activation(replay, call);
		search.callee =
			(struct known_callee){ replay->walk.at[call].insn->branch.target, true };
		/* The caller has to hand the constant on, or else its own forks say nothing of it.
		 */
		if (search.end == NO_MAKER ||
		    provenance_of(replay, flow->kernel, search.end).maker != made->maker)
			return (struct fork_search){ FOUND_NOTHING };
	}
}
