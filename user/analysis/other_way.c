// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "analysis/other_way.h"
#include "model/hit.h"

#define FIRST_INTERNAL_ERRNO 512 /* from here on, user space never sees them */

#define MAX_EXPLORED 30000 /* instructions */
#define MAX_APART    6	   /* the states that are kept apart at one address; more are merged */

struct way {
	const struct insn *insn;
	enum truth condition; /* if that is a fork whose side has been chosen */
	struct machine machine;
};

/* The states in which ways have come to an address. */
struct arrivals {
	size_t len;
	struct machine machines[];
};

struct exploration {
	VECTOR(struct way) ways;
	struct table arrivals;
	size_t explored;
	enum prospect prospect;
	const struct settled_forks *settled;
};

static void note(struct exploration *exploration, enum prospect prospect)
{
	exploration->prospect = MAX(exploration->prospect, prospect);
}

/* Returns false if an earlier way covers this one. Merging is what brings a loop to an end. */
static bool arrive(struct exploration *exploration, struct way *way)
{
	struct arrivals *earlier = table_get(&exploration->arrivals, way->insn->addr);
	size_t len = earlier ? earlier->len : 0;

	for (size_t i = 0; i < len; i++)
		if (machine_covers(&earlier->machines[i], &way->machine))
			return false;
	if (len == MAX_APART) {
		machine_merge(&earlier->machines[len - 1], &way->machine);
		way->machine = earlier->machines[len - 1];
		return true;
	}
	earlier = xrealloc(earlier, sizeof(*earlier) + (len + 1) * sizeof(*earlier->machines));
	earlier->machines[len] = way->machine;
	earlier->len = len + 1;
	table_put(&exploration->arrivals, way->insn->addr, earlier);
	return true;
}

/* Such as -EIOCBQUEUED and -ENOIOCTLCMD, which tell the caller to go on. */
static bool may_mean_success(s32 error)
{
	return error <= -FIRST_INTERNAL_ERRNO || error == -EINPROGRESS;
}

static enum prospect prospect_of_return(const struct machine *machine)
{
	const struct value *result = &machine->registers[REG_RESULT];

	if (value_is(result, machine->wanted))
		return STILL_FAILS;
	if (result->is_constant && result->size >= 4 && is_error((s32)result->number))
		return may_mean_success((s32)result->number) ? UNCLEAR_RESULT : STILL_FAILS;
	return result->may_be_wanted ? UNCLEAR_RESULT : MAY_SUCCEED;
}

/*
 * A tail call; or an indirect jump, which may also be a switch's. If the wanted value is still in a
 * register, the code over there may return it.
 */
static enum prospect prospect_of_leaving(const struct machine *machine, const struct insn *jump)
{
	u16 registers = jump->branch.target ? ARGUMENT_REGISTERS : 0xffff;

	if (machine->callee && machine->callee->always &&
	    machine->callee->addr == jump->branch.target)
		return STILL_FAILS;
	return machine_may_hold(machine, registers) ? UNCLEAR_RESULT : MAY_SUCCEED;
}

/* Moves on by one instruction. Returns false at the end of the way. */
static bool advance(struct exploration *exploration, struct way *way, enum truth condition)
{
	const struct insn *insn = way->insn;
	struct kernel *kernel = way->machine.kernel;
	enum flow flow = insn->branch.flow;
	bool jumps = flow == FLOW_JUMP || (flow == FLOW_COND && condition == IS_TRUE);

	machine_execute(&way->machine, insn, NO_ORIGIN, condition);
	if (flow == FLOW_BUG || insn->never_returns) /* a warning or a crash is no other result */
		return false;
	if (flow == FLOW_RETURN) {
		note(exploration, prospect_of_return(&way->machine));
		return false;
	}
	if (jumps && !kernel_same_function(kernel, insn->addr, insn->branch.target)) {
		note(exploration, prospect_of_leaving(&way->machine, insn));
		return false;
	}
	way->insn = insn_at(kernel, jumps ? insn->branch.target : insn_end(insn));
	if (!way->insn || flow > FLOW_RETURN || (!jumps && way->insn->symbol != insn->symbol)) {
		note(exploration, UNEXPLORED);
		return false;
	}
	return (!jumps && !insn_is_fork(insn)) || arrive(exploration, way);
}

static enum truth condition_on(const struct exploration *exploration, const struct way *way)
{
	enum truth condition = machine_condition(&way->machine, way->insn);

	for (size_t i = 0; !condition && exploration->settled && i < exploration->settled->len; i++)
		if (exploration->settled->at[i].insn == way->insn)
			condition = exploration->settled->at[i].condition;
	return condition;
}

static void follow(struct exploration *exploration, struct way *way)
{
	enum truth condition;

	do {
		condition = way->condition;
		way->condition = UNKNOWN_TRUTH;
		if (++exploration->explored > MAX_EXPLORED) {
			note(exploration, UNEXPLORED);
			return;
		}
		if (!condition && insn_is_fork(way->insn)) {
			condition = condition_on(exploration, way);
			if (!condition) {
				*vector_add(&exploration->ways) =
					(struct way){ way->insn, IS_TRUE, way->machine };
				condition = IS_FALSE;
			}
		}
	} while (advance(exploration, way, condition));
}

enum prospect explore_fork(const struct machine *before, const struct insn *fork,
			   enum truth condition, const struct settled_forks *settled)
{
	struct exploration exploration = { .settled = settled };

	*vector_add(&exploration.ways) = (struct way){ fork, condition, *before };
	while (exploration.ways.len && exploration.prospect != MAY_SUCCEED) {
		struct way way = exploration.ways.at[--exploration.ways.len];

		follow(&exploration, &way);
	}
	table_clear(&exploration.arrivals, free);
	free(exploration.ways.at);
	return exploration.prospect;
}
