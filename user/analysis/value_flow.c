// SPDX-License-Identifier: GPL-2.0
/*
 * Each activation is replayed by itself. If its result is a callee's, the search goes on in that
 * callee; if it is an argument, back in the caller. So only the activations that handle the value
 * are replayed, however long the walk is.
 */
#include "analysis/value_flow.h"

#define MAX_LEAD_IN   4	  /* instructions */
#define MAX_ASSUMED   4	  /* conditional moves on the way of one value */
#define MAX_HANDOVERS 256 /* between callers and callees */

void flow_open(struct value_flow *flow, struct kernel *kernel, const struct walk *walk, s32 error)
{
	size_t innermost = NOT_WALKED;

	*flow = (struct value_flow){ kernel, walk, error,
				     xzalloc(walk->len * sizeof(*flow->calls)) };
	/* The entry of a call holds the call around it, so that the open ones form a stack. */
	for (size_t i = 0; i < walk->len; i++) {
		flow->calls[i] = innermost;
		if (enters_callee(&walk->at[i]))
			innermost = i;
		else if (walk->at[i].insn->branch.flow == FLOW_RETURN && innermost != NOT_WALKED)
			innermost = flow->calls[innermost];
	}
}

static void free_activation(void *activation)
{
	free(((struct activation *)activation)->moments.at);
	free(activation);
}

void flow_close(struct value_flow *flow)
{
	table_clear(&flow->activations, free_activation);
	free(flow->calls);
}

/* Activations are gathered backward, so the moment added last is the oldest. */
static const struct insn *oldest_insn(const struct activation *activation)
{
	return vector_last(&activation->moments).insn;
}

static void add_moment(struct activation *activation, const struct insn *insn, size_t index,
		       size_t callee_end)
{
	*vector_add(&activation->moments) = (struct moment){ insn, index, callee_end };
}

static void add_executed(struct activation *activation, const struct walk *walk, size_t index,
			 size_t callee_end)
{
	const struct executed *it = &walk->at[index];

	add_moment(activation, it->insn, index, callee_end);
	if (it->insn->branch.flow == FLOW_COND && it->insn->branch.target != insn_end(it->insn))
		vector_last(&activation->moments).condition =
			it->next == insn_end(it->insn) ? IS_FALSE : IS_TRUE;
}

/* The walk begins in a callee. Its call is the instruction before the one that it returned to. */
static void add_unseen_call(struct value_flow *flow, struct activation *activation, size_t end)
{
	const struct insn *after = oldest_insn(activation);
	size_t count;
	const struct edge *edges = cfg_edges_to(cfg_of(flow->kernel, after), after->addr, &count);

	for (size_t i = 0; i < count; i++)
		if (edges[i].from->branch.flow == FLOW_CALL)
			add_moment(activation, edges[i].from, NOT_WALKED, end);
}

/* The walk may begin with a conditional branch. Add its comparison, if that is the one way in. */
static void add_lead_in(struct value_flow *flow, struct activation *activation)
{
	const struct insn *insn = oldest_insn(activation);
	const struct cfg *cfg = cfg_of(flow->kernel, insn);

	if (insn->branch.flow != FLOW_COND || !cfg->entry)
		return;
	for (int i = 0; i < MAX_LEAD_IN && !insn->sets_flags; i++) {
		size_t count;
		const struct edge *edge = cfg_edges_to(cfg, insn->addr, &count);

		if (count != 1 || edge->from->branch.flow != FLOW_NEXT)
			return;
		insn = edge->from;
		add_moment(activation, insn, NOT_WALKED, NOT_WALKED);
	}
}

static void gather_moments(struct value_flow *flow, struct activation *activation, size_t end)
{
	const struct executed *all = flow->walk->at;

	add_executed(activation, flow->walk, end, NOT_WALKED);
	for (size_t i = end; i--;) {
		size_t call = flow->calls[i];

		if (i == activation->call) {
			activation->is_whole = true;
			return;
		}
		if (all[i].insn->branch.flow != FLOW_RETURN) {
			add_executed(activation, flow->walk, i, NOT_WALKED);
		} else if (call == NOT_WALKED) {
			add_unseen_call(flow, activation, i);
			return;
		} else if (insn_end(all[call].insn) == all[i].next) {
			add_executed(activation, flow->walk, call, i);
			i = call;
		} else { /* no ordinary return, so that nothing older can be relied on */
			activation->call = NOT_WALKED;
			return;
		}
	}
	add_lead_in(flow, activation);
	activation->is_whole = oldest_insn(activation)->addr ==
			       cfg_of(flow->kernel, oldest_insn(activation))->entry;
}

struct activation *flow_activation(struct value_flow *flow, size_t end)
{
	struct activation *activation = table_get(&flow->activations, end);
	struct moment *moments;

	if (activation)
		return activation;
	activation = xzalloc(sizeof(*activation));
	activation->call = flow->calls[end];
	gather_moments(flow, activation, end);
	moments = activation->moments.at;
	for (size_t i = 0, j = activation->moments.len - 1; i < j; i++, j--) {
		struct moment swapped = moments[i];

		moments[i] = moments[j];
		moments[j] = swapped;
	}
	table_put(&flow->activations, end, activation);
	return activation;
}

static struct definitions definitions_at_start(const struct value_flow *flow,
					       const struct activation *activation, int reg)
{
	return definitions_at(flow->kernel, activation->moments.at[0].insn,
			      &(struct operand){ OPERAND_REGISTER, .reg = reg });
}

/* An error loaded before the walk begins is still known, if no other value can be there. */
void flow_start(const struct value_flow *flow, const struct activation *activation,
		struct machine *machine)
{
	machine_start(machine, flow->kernel, flow->error);
	for (int reg = 0; !activation->is_whole && reg < NR_REGISTERS; reg++) {
		struct value *value = &machine->registers[reg];
		struct definitions definitions;

		if (reg == REG_STACK)
			continue;
		definitions = definitions_at_start(flow, activation, reg);
		if (is_always(definitions, flow->error)) {
			*value = (struct value){ flow->error, value->origin, value->size, true };
			machine->has_lost = true; /* it may have been stored, too */
		} else {
			value->may_be_wanted = may_be_an_error(definitions);
		}
	}
}

bool flow_advance(const struct activation *activation, size_t position, struct machine *machine)
{
	const struct moment *moment = &activation->moments.at[position];
	enum truth known = insn_is_fork(moment->insn) ? machine_condition(machine, moment->insn) :
							UNKNOWN_TRUTH;

	if (moment->insn->operation != OP_NONE || moment->insn->clobbers)
		machine_execute(machine, moment->insn, FIRST_INSN_ORIGIN + position,
				known ? known : moment->condition);
	return !known || !moment->condition || known == moment->condition;
}

/* What a register holds just before a moment. */
struct question {
	struct activation *activation;
	size_t position;
	int reg;
};

static struct question result_of(struct value_flow *flow, size_t end)
{
	struct activation *activation = flow_activation(flow, end);

	return (struct question){ activation, activation->moments.len - 1, REG_RESULT };
}

static bool replay(const struct value_flow *flow, const struct question *question,
		   struct value *value)
{
	struct machine machine;

	flow_start(flow, question->activation, &machine);
	for (size_t i = 0; i < question->position; i++)
		if (!flow_advance(question->activation, i, &machine))
			return false;
	*value = machine.registers[question->reg];
	return true;
}

/* Where a value is loaded from a slot that was written before the walk began, it is that old. */
static void classify_load(const struct value_flow *flow, struct origin *origin,
			  const struct insn *load)
{
	if (!origin->activation->is_whole &&
	    cfg_is_slot(cfg_of(flow->kernel, load), &load->source)) {
		origin->kind = FROM_EARLIER;
		origin->definitions = definitions_at(flow->kernel, load, &load->source);
	}
}

/* Follows plain copies. It stops at an open conditional move, as at any other data. */
static struct origin follow(struct value_flow *flow, struct question question, unsigned int size)
{
	AUTO_FREE VECTOR(struct question) callers = { 0 };
	struct origin origin = { FROM_NOWHERE };

	for (int i = 0; i < MAX_HANDOVERS; i++) {
		const struct moment *moment;
		int reg;

		origin = (struct origin){ FROM_NOWHERE, question.activation };
		if (!replay(flow, &question, &origin.value))
			break;
		origin.kind = origin.value.is_constant ? FROM_CONSTANT : FROM_DATA;
		if (!value_is_copy(&origin.value) || origin.value.size < size)
			break;
		moment = moment_of(question.activation, origin.value.origin);
		reg = (int)origin.value.origin - REGISTER_ORIGIN(0);
		if (is_from_start(origin.value.origin) && callers.len &&
		    question.activation->call != NOT_WALKED) {
			question = callers.at[--callers.len];
			question.reg = reg;
		} else if (is_from_start(origin.value.origin)) {
			origin.kind = FROM_EARLIER;
			origin.definitions = definitions_at_start(flow, question.activation, reg);
			break;
		} else if (moment->insn->branch.flow != FLOW_CALL) {
			classify_load(flow, &origin, moment->insn);
			break;
		} else if (moment->callee_end == NOT_WALKED) {
			origin.kind = FROM_HIDDEN_CALL;
			origin.definitions.callees[0] = moment->insn->branch.target;
			break;
		} else {
			question.position = moment - question.activation->moments.at;
			*vector_add(&callers) = question;
			question = result_of(flow, moment->callee_end);
		}
		origin.kind = FROM_NOWHERE;
	}
	return origin;
}

struct origin flow_result_origin(struct value_flow *flow, struct activation *activation,
				 const struct moment *call)
{
	return follow(
		flow,
		(struct question){ activation, call - activation->moments.at + 1, REG_RESULT }, 1);
}

/* The fork without a branch that this value depends on, if its condition is still open. */
static struct moment *open_fork(const struct origin *origin)
{
	struct moment *moment = moment_of(origin->activation, origin->value.origin);

	if (origin->kind != FROM_DATA || is_from_start(origin->value.origin))
		return NULL;
	return insn_is_fork(moment->insn) && !moment->condition ? moment : NULL;
}

struct assumptions {
	size_t len;
	struct moment *forks[MAX_ASSUMED];
	enum truth conditions[MAX_ASSUMED];
};

static void assume(struct assumptions *assumptions, struct moment *fork, enum truth condition)
{
	assumptions->forks[assumptions->len] = fork;
	assumptions->conditions[assumptions->len++] = fork->condition = condition;
}

/* Moves on to the next combination of conditions. After the last, all are open again. */
static bool next_assumptions(struct assumptions *assumptions)
{
	while (assumptions->len) {
		struct moment *fork = assumptions->forks[--assumptions->len];

		if (fork->condition == IS_FALSE) {
			assume(assumptions, fork, IS_TRUE);
			return true;
		}
		fork->condition = UNKNOWN_TRUTH;
	}
	return false;
}

/* A history doesn't show what a conditional move did. Each side is tried against the result. */
struct origin flow_error_origin(struct value_flow *flow)
{
	struct question question = result_of(flow, flow->walk->len - 1);
	struct origin found = { FROM_NOWHERE, question.activation };
	struct assumptions tried = { 0 }, fitting = { 0 };
	struct moment *fork;
	size_t nr_fitting = 0;

	do {
		struct origin origin = follow(flow, question, 4);

		while ((fork = open_fork(&origin)) && tried.len < MAX_ASSUMED) {
			assume(&tried, fork, IS_FALSE);
			origin = follow(flow, question, 4);
		}
		if (origin.kind == FROM_NOWHERE ||
		    (origin.kind == FROM_CONSTANT && origin.value.size >= 4 &&
		     !value_is(&origin.value, flow->error)))
			continue;
		/* Of several, one that can be looked into further is of most use. */
		if (!nr_fitting++ || origin.kind == FROM_EARLIER || origin.kind == FROM_HIDDEN_CALL)
			found = origin;
		fitting = tried;
	} while (next_assumptions(&tried));

	if (nr_fitting > 1 && (found.kind == FROM_CONSTANT || found.kind == FROM_DATA))
		found.kind = FROM_SEVERAL;
	for (size_t i = 0; nr_fitting == 1 && i < fitting.len; i++)
		fitting.forks[i]->condition = fitting.conditions[i];
	return found;
}
