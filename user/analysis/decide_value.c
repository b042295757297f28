// SPDX-License-Identifier: GPL-2.0
/*
 * The error is followed back to the instruction that loaded it as a constant. The check is the last
 * fork (a conditional branch or move) in that call of that function whose other way could have led
 * to success. This passes over cleanup, a choice between errors, and tests that hand the error on.
 *
 * Some forks fit that rule and are still not the reason. verify_check() then leaves the path
 * undecided, since an earlier fork would be no more than a guess either.
 */
#include "analysis/decide_value.h"
#include "analysis/other_way.h"
#include "analysis/value_flow.h"

#define MAX_FORKS 4096 /* of one activation; the older ones are left out */

struct fork {
	const struct moment *moment;
	struct machine before;
};

/* The search for the fork that made an activation return a constant. */
struct search {
	struct value_flow *flow;
	struct activation *activation;
	struct value constant;
	const struct insn *load; /* of the constant; or the first instruction, if that is older */
	VECTOR(struct fork) forks;
	bool has_all_forks;

	const struct fork *check;
	enum obstacle obstacle; /* if there is no check */
	u64 lead;
};

static bool is_switch(const struct search *search, size_t position)
{
	const struct moment *moment = &search->activation->moments.at[position];

	return moment->insn->branch.flow == FLOW_JUMP && !moment->insn->branch.target &&
	       moment[1].insn->addr != moment[1].insn->symbol;
}

/* Returns whether the activation itself returns the constant, with no help from a callee. */
static bool gather_forks(struct search *search)
{
	const struct activation *activation = search->activation;
	size_t first = activation->moments.len, count = 0;
	struct machine machine;

	while (first && count < MAX_FORKS)
		count += insn_is_fork(activation->moments.at[--first].insn);
	search->has_all_forks = !first;
	flow_start(search->flow, activation, &machine);
	machine.wanted = (s32)search->constant.number;
	for (size_t i = 0; i < activation->moments.len; i++) {
		const struct moment *moment = &activation->moments.at[i];

		if (i >= first && (moment->condition || is_switch(search, i)))
			*vector_add(&search->forks) = (struct fork){ moment, machine };
		if (!flow_advance(activation, i, &machine))
			return false;
		if (moment->condition)
			machine_learn(&machine, moment->insn, moment->condition);
	}
	return value_is(&machine.registers[REG_RESULT], machine.wanted) &&
	       machine.registers[REG_RESULT].origin == search->constant.origin;
}

static enum prospect explore_other_way(const struct fork *fork)
{
	const struct moment *moment = fork->moment;

	return explore_fork(&fork->before, moment->insn,
			    moment->condition == IS_TRUE ? IS_FALSE : IS_TRUE, NULL);
}

static enum prospect other_way(const struct fork *fork)
{
	if (!fork->moment->condition) /* a switch, whose table of cases we can't read */
		return UNCLEAR_RESULT;
	/* It only repeats an earlier choice: of the constants to load, or by an equal test. */
	if (machine_condition(&fork->before, fork->moment->insn))
		return STILL_FAILS;
	return explore_other_way(fork);
}

static void find_last_fork(struct search *search)
{
	const struct kernel *kernel = search->flow->kernel;
	const struct moment *loaded = moment_of(search->activation, search->constant.origin);

	search->load = loaded->insn;
	search->lead = search->load->addr;
	search->obstacle = SEVERAL_CHECKS;
	if (!gather_forks(search))
		return;
	for (size_t i = search->forks.len; i--;) {
		const struct fork *fork = &search->forks.at[i];
		enum prospect prospect;

		/* Beyond a tail call. A function that only fails isn't followed into its caller. */
		if (!insn_same_function(kernel, fork->moment->insn, search->load)) {
			search->obstacle = fork->moment < loaded ? NO_CHECK : SEVERAL_CHECKS;
			return;
		}
		prospect = other_way(fork);
		if (prospect == MAY_SUCCEED)
			search->check = fork;
		if (prospect != STILL_FAILS)
			return;
	}
	search->obstacle =
		search->activation->is_whole && search->has_all_forks ? NO_CHECK : BEFORE_HISTORY;
}

static bool reject(struct search *search, enum obstacle obstacle)
{
	search->obstacle = obstacle;
	search->check = NULL;
	return false;
}

static bool is_the_constant(const struct search *search, const struct value *value)
{
	return value->is_constant && value->origin == search->constant.origin;
}

static bool is_only_value_of(const struct search *search, struct operand storage)
{
	return is_always(
		definitions_at(search->flow->kernel, search->check->moment->insn, &storage),
		search->flow->error);
}

/* The operand by which the check's function addresses a slot; OPERAND_OTHER if there is none. */
static struct operand slot_operand(const struct search *search, const struct slot *slot)
{
	const struct cfg *cfg = cfg_of(search->flow->kernel, search->check->moment->insn);
	int reg = cfg->has_frame_pointer ? REG_FRAME : REG_STACK;
	const struct value *base = &search->check->before.registers[reg];

	if (base->origin != slot->base || base->is_derived)
		return (struct operand){ OPERAND_OTHER };
	return (struct operand){
		OPERAND_MEMORY, slot->size, 0, reg, NO_REGISTER, slot->offset - base->number
	};
}

/*
 * The error may be loaded ahead of its check, as in "err = -EINVAL; if (bad) goto out". But it may
 * also have been decided already, and the fork be a way to recover, as in "return done ?: err".
 * Such a fork is one that other values come to as well, or that follows a test of the error.
 */
static bool is_loaded_for_the_check(const struct search *search)
{
	const struct machine *machine = &search->check->before;

	for (int reg = 0; reg < NR_REGISTERS; reg++)
		if (is_the_constant(search, &machine->registers[reg]) &&
		    !is_only_value_of(search, (struct operand){ OPERAND_REGISTER, .reg = reg }))
			return false;
	for (size_t i = 0; i < machine->nr_slots; i++) {
		struct operand slot;

		if (!is_the_constant(search, &machine->slots[i].value))
			continue;
		slot = slot_operand(search, &machine->slots[i]);
		if (slot.kind == OPERAND_MEMORY && !is_only_value_of(search, slot))
			return false;
	}
	for (const struct fork *fork = search->forks.at; fork < search->check; fork++)
		if (is_the_constant(search, &fork->before.flags.inputs[0]) ||
		    is_the_constant(search, &fork->before.flags.inputs[1]))
			return false;
	return true;
}

static bool is_same_input(const struct value *a, const struct value *b)
{
	if (a->is_constant || b->is_constant)
		return a->is_constant && b->is_constant && a->number == b->number;
	return a->origin != NO_ORIGIN && a->origin == b->origin && a->number == b->number &&
	       !a->is_derived && !b->is_derived;
}

/* As in "if (p) err = use(p); unlock(); if (!p) return err", where either may be the reason. */
static bool repeats_a_test(const struct search *search)
{
	const struct flags *flags = &search->check->before.flags;

	for (const struct fork *fork = search->forks.at; fork < search->check; fork++) {
		const struct flags *earlier = &fork->before.flags;

		if (earlier->set_by && earlier->set_by->operation == flags->set_by->operation &&
		    fork->moment->insn->condition / 2 ==
			    search->check->moment->insn->condition / 2 &&
		    is_same_input(&earlier->inputs[0], &flags->inputs[0]) &&
		    is_same_input(&earlier->inputs[1], &flags->inputs[1]))
			return true;
	}
	/* Later ones have been passed over, as settled by what this one showed. */
	for (const struct fork *fork = search->check + 1;
	     fork < search->forks.at + search->forks.len; fork++) {
		const struct value *later = &fork->before.flags.inputs[0];

		if (later->is_constant && !flags->inputs[0].is_constant &&
		    later->origin == flags->inputs[0].origin &&
		    explore_other_way(fork) != STILL_FAILS)
			return true;
	}
	return false;
}

/* Whether the history shows how a helper came to its answer, such as a false or a NULL. */
static bool is_explained(struct search *search, const struct origin *answer)
{
	struct search inner = { search->flow, answer->activation, answer->value };

	if (answer->kind != FROM_CONSTANT)
		return answer->kind == FROM_DATA || is_data(answer->definitions);
	/* The helper has failed, and its error is only replaced by another. */
	if (answer->value.size >= 4 && is_error((s32)answer->value.number))
		return false;
	find_last_fork(&inner);
	free(inner.forks.at);
	return inner.check || inner.obstacle != BEFORE_HISTORY;
}

static bool accept_result(struct search *search, const struct moment *call)
{
	struct origin answer = flow_result_origin(search->flow, search->activation, call);

	if (is_explained(search, &answer))
		return true;
	if (call->callee_end != NOT_WALKED)
		search->lead = search->flow->walk->at[call->callee_end].insn->addr;
	else if (call->insn->branch.target)
		search->lead = call->insn->branch.target;
	return reject(search, EARLIER_VERDICT);
}

/* A value that is older than the history must be data, and no flag or result that was set then. */
static bool accept_old_value(struct search *search, const struct insn *insn,
			     const struct operand *storage)
{
	if (search->activation->is_whole ||
	    is_data(definitions_at(search->flow->kernel, insn, storage)))
		return true;
	return reject(search, BEFORE_HISTORY);
}

/* Whether the check tests a reason in itself, and no result of a check before the history. */
static bool accept_input(struct search *search, const struct value *input)
{
	const struct moment *made = moment_of(search->activation, input->origin);
	const struct cfg *cfg;

	if (input->is_constant || input->origin == NO_ORIGIN)
		return true;
	if (is_from_start(input->origin))
		return accept_old_value(
			search, made->insn,
			&(struct operand){ OPERAND_REGISTER,
					   .reg = (short)(input->origin - REGISTER_ORIGIN(0)) });
	if (made->insn->branch.flow == FLOW_CALL)
		return accept_result(search, made);
	cfg = cfg_of(search->flow->kernel, made->insn);
	if (cfg_is_slot(cfg, &made->insn->source) && made->insn->operation != OP_ADDRESS)
		return accept_old_value(search, made->insn, &made->insn->source);
	if (cfg_is_slot(cfg, &made->insn->dest))
		return accept_old_value(search, made->insn, &made->insn->dest);
	return true;
}

/* An earlier check's result is tested against a constant. Two variables make a new check. */
static bool compares_variables(const struct flags *flags)
{
	return flags->set_by->operation == OP_COMPARE && !flags->inputs[0].is_constant &&
	       !flags->inputs[1].is_constant;
}

/* For a check with no branch that is its comparison: a "cmov" often has the line of a "return". */
static const struct moment *moment_to_name(const struct search *search)
{
	const struct fork *check = search->check;

	return check->moment->insn->branch.flow == FLOW_COND ?
		       check->moment :
		       moment_of(search->activation, check->before.flags.origin);
}

static void verify_check(struct search *search)
{
	const struct flags *flags = &search->check->before.flags;

	if (!flags->set_by || moment_to_name(search)->index == NOT_WALKED)
		reject(search, BEFORE_HISTORY);
	else if (!is_loaded_for_the_check(search) || repeats_a_test(search))
		reject(search, SEVERAL_CHECKS);
	else if (!compares_variables(flags) && accept_input(search, &flags->inputs[0]))
		accept_input(search, &flags->inputs[1]);
}

static struct choice choice_at(struct locations *locs, const struct executed *it,
			       const struct step *steps)
{
	struct choice choice = { TAKEN, locations_get(locs, it->insn->addr), NULL, it->step };

	if (it->insn->branch.flow != FLOW_COND)
		choice.outcome = SELECTED;
	else if (it->next == insn_end(it->insn))
		choice.outcome = NOT_TAKEN;
	else
		choice.to = steps[it->step].to;
	return choice;
}

static struct decision decide_constant(struct locations *locs, struct value_flow *flow,
				       const struct origin *origin, const struct step *steps)
{
	struct search search = { flow, origin->activation, origin->value };
	struct decision decision = { { UNDECIDED } };

	find_last_fork(&search);
	if (search.check)
		verify_check(&search);
	if (search.check) {
		decision.check =
			choice_at(locs, &flow->walk->at[moment_to_name(&search)->index], steps);
	} else {
		decision.obstacle = search.obstacle;
		decision.leads[0] = locations_get(locs, search.lead);
	}
	free(search.forks.at);
	return decision;
}

static struct decision give_up(struct locations *locs, const struct value_flow *flow,
			       const struct origin *origin, bool can_narrow)
{
	static const enum obstacle obstacles[] = {
		[FROM_DATA] = NOT_CONSTANT,	 [FROM_EARLIER] = BEFORE_HISTORY,
		[FROM_HIDDEN_CALL] = IN_CALLEE,	 [FROM_SEVERAL] = SEVERAL_CHECKS,
		[FROM_NOWHERE] = SEVERAL_CHECKS,
	};
	const struct activation *activation = origin->activation;
	const struct moment *made = moment_of(activation, origin->value.origin);
	const struct moment *last = &vector_last(&activation->moments);
	const u64 *callees = origin->definitions.callees;
	struct decision decision = { { UNDECIDED }, obstacles[origin->kind] };

	/* The function's caller has handed the error in. */
	if (origin->kind == FROM_EARLIER && activation->is_whole)
		decision.obstacle = NOT_CONSTANT;
	decision.leads[0] = locations_get(
		locs, (is_from_start(origin->value.origin) ? last : made)->insn->addr);
	/* The callees come next, unless the function's own checks are yet to be looked at. */
	if (can_narrow && may_be(origin->definitions, flow->error))
		return decision;
	for (size_t i = 0; i < MAX_LEADS && i < MAX_CALLEES && callees[i]; i++)
		decision.leads[i] = locations_get(locs, callees[i]);
	return decision;
}

struct decision decide(struct locations *locs, const struct trace *trace, const struct site *site,
		       unsigned int error, const struct path *path)
{
	struct decision decision = { { UNDECIDED }, BEFORE_HISTORY };
	AUTO_FREE struct walk walk = { 0 };
	struct value_flow flow;
	struct origin origin;

	if (!(trace->branch_filter & (BRANCH_ANY | BRANCH_COND)))
		return (struct decision){ { UNDECIDED }, NARROW_FILTER };
	if (!insn_at(locs->kernel, site->addr))
		return (struct decision){ { UNDECIDED }, NO_CODE };
	walk_path(&walk, locs->kernel, trace->branch_filter, site, path);
	walk_cut_at_last_gap(&walk);
	if (walk.len) {
		flow_open(&flow, locs->kernel, &walk, -(s32)error);
		origin = flow_error_origin(&flow);
		decision = origin.kind == FROM_CONSTANT ?
				   decide_constant(locs, &flow, &origin, path->at) :
				   give_up(locs, &flow, &origin, trace->branch_filter & BRANCH_ANY);
		flow_close(&flow);
	}
	return decision;
}
