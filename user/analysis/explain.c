// SPDX-License-Identifier: GPL-2.0
/*
 * The error is followed back to the instruction that made it, and find_fork() names the fork that
 * chose it there. If that fork only tests what a helper has answered, such as a false or a NULL,
 * the same is done with the answer:
 *
 *	bind() fails             <- if (get_port(sk)) err = -EADDRINUSE    passes on
 *	get_port() returns 1     <- if (port_in_use(...)) goto fail        the check
 */
#include "analysis/explain.h"
#include "analysis/find_fork.h"

#define MAX_TESTS    16
#define MAX_DISTANCE 3 /* instructions */

struct inquiry {
	struct explanation *explanation;
	const struct replay *replay;
	struct value_flow flow;
	u32 check; /* so far, by its index in the walk */
};

static s64 sign_extended(u64 value, unsigned int size)
{
	unsigned int spare = size && size < sizeof(value) ? 64 - 8 * size : 0;

	return (s64)(value << spare) >> spare;
}

/* A byte or a halfword is seldom a negative number. */
static void add_values(struct test *test, const struct insn *insn, const struct fact *fact)
{
	unsigned int size = insn->dest.size;
	const struct input *inputs[] = { &fact->dest, &fact->source };

	if (insn->operation == OP_COMPARE || insn->operation == OP_SUBTRACT)
		test->kind = COMPARED;
	else if (insn->operation == OP_TEST || insn->operation == OP_AND)
		test->kind = has_one_register(insn) ? TESTED : MASKED;
	for (size_t i = 0; test->kind && i < ARRAY_SIZE(inputs); i++) {
		test->is_known[i] = inputs[i]->is_known;
		test->values[i] = sign_extended(inputs[i]->value, size);
		if (size && size < sizeof(u64) && (size < sizeof(u32) || test->kind == MASKED))
			test->values[i] &= (s64)((1ULL << 8 * size) - 1);
	}
}

/* Puts a test before all so far. @compare is the instruction that has its values, or NO_MAKER. */
static void add_test(struct inquiry *inquiry, u32 index, enum outcome outcome, u32 compare)
{
	struct explanation *explanation = inquiry->explanation;
	const struct replay *replay = inquiry->replay;
	struct test test = { replay->walk.at[index].insn->addr, outcome };

	if (compare != NO_MAKER)
		add_values(&test, replay->walk.at[compare].insn, &replay->facts.at[compare]);
	vector_add(&explanation->tests);
	memmove(explanation->tests.at + 1, explanation->tests.at,
		(explanation->tests.len - 1) * sizeof(test));
	explanation->tests.at[0] = test;
	inquiry->check = index;
}

static void give_up(struct inquiry *inquiry, enum obstacle obstacle, u32 index)
{
	const struct replay *replay = inquiry->replay;

	inquiry->explanation->tests.len = 0;
	inquiry->explanation->obstacle = obstacle;
	while (index != NO_MAKER && replay_is_skip(&replay->walk.at[index]))
		index = index ? index - 1 : NO_MAKER;
	inquiry->check = index;
	if (index != NO_MAKER)
		inquiry->explanation->lead = replay->walk.at[index].insn->addr;
}

/*
 * A "cmov" often has the line of a "return", and so may its comparison. So that is named, unless it
 * tests what a call has just returned, and then the call.
 */
static u32 stand_in_for(const struct replay *replay, u32 compare)
{
	const struct fact *facts = replay->facts.at;
	u32 maker = facts[compare].dest.maker;

	if (maker == NO_MAKER || compare - maker > MAX_DISTANCE || facts[maker].call == NO_MAKER ||
	    replay->walk.at[maker].insn->branch.flow != FLOW_RETURN)
		return compare;
	return facts[maker].call;
}

static u32 add_fork(struct inquiry *inquiry, u32 fork)
{
	const struct insn *insn = inquiry->replay->walk.at[fork].insn;
	const struct fact *fact = &inquiry->replay->facts.at[fork];
	u32 compare = fact->flags_maker;

	if (insn->branch.flow == FLOW_JUMP) { /* a switch */
		add_test(inquiry, fork, TAKEN, NO_MAKER);
		return NO_MAKER;
	}
	if (insn->branch.flow == FLOW_COND)
		add_test(inquiry, fork, fact->condition == IS_TRUE ? TAKEN : NOT_TAKEN, compare);
	else if (compare == NO_MAKER || replay_is_skip(&inquiry->replay->walk.at[compare]))
		add_test(inquiry, fork, SELECTED, NO_MAKER);
	else
		add_test(inquiry, stand_in_for(inquiry->replay, compare), SELECTED, compare);
	return compare;
}

/* Adds the test that has made a value what it is. Returns its comparison, if that leads further. */
static u32 add_cause(struct inquiry *inquiry, const struct provenance *made)
{
	bool is_verdict = inquiry->explanation->tests.len;
	struct fork_search found;

	if (made->kind == MADE_BY_CONDITION && made->left_by == NO_MAKER)
		return add_fork(inquiry, made->maker);
	if (made->kind == MADE_BY_MASK || made->kind == MADE_BY_FAULT) {
		add_test(inquiry, made->maker, made->kind == MADE_BY_MASK ? SELECTED : FAULTED,
			 NO_MAKER);
		return NO_MAKER;
	}
	if (made->kind != MADE_AS_CONSTANT && made->kind != MADE_BY_CONDITION) {
		give_up(inquiry, made->kind == MADE_UNSEEN ? NOT_STEPPED : NOT_CONSTANT,
			made->maker);
		return NO_MAKER;
	}
	found = find_fork(&inquiry->flow, inquiry->replay, made,
			  is_verdict ? inquiry->check : NO_MAKER);
	if (found.kind == FOUND_FORK)
		return add_fork(inquiry, found.index);
	if (found.kind == FOUND_FAULT)
		add_test(inquiry, found.index, FAULTED, NO_MAKER);
	else if (found.kind == FOUND_NO_CHOICE && !is_verdict)
		add_test(inquiry, made->maker, UNCONDITIONAL, NO_MAKER);
	else if (found.kind != FOUND_NO_CHOICE)
		give_up(inquiry, is_verdict ? EARLIER_VERDICT : SEVERAL_CHECKS, made->maker);
	return NO_MAKER;
}

/* A verdict is tested by itself, or against a constant. Two variables make a check of their own. */
static bool find_verdict(const struct inquiry *inquiry, u32 compare, struct provenance *made)
{
	const struct replay *replay = inquiry->replay;
	const struct insn *insn = replay->walk.at[compare].insn;

	if ((insn->operation != OP_COMPARE && insn->operation != OP_TEST) ||
	    (insn->source.kind != OPERAND_NUMBER && !has_one_register(insn)))
		return false;
	*made = provenance_of(replay, inquiry->flow.kernel, replay->facts.at[compare].dest.maker);
	if (made->is_from_service || made->maker == NO_MAKER)
		return false;
	if (made->kind == MADE_BY_CONDITION)
		return true;
	/* A constant that a caller has passed in is no verdict, and nor is a field's first value.
	 */
	if (made->kind != MADE_AS_CONSTANT || made->left_by == NO_MAKER ||
	    replay->facts.at[made->maker].call == NO_MAKER)
		return false;
	/* Nor is a success, which no one check has decided. */
	return replay->facts.at[compare].dest.value ||
	       !cfg_makes_errors(cfg_of(inquiry->flow.kernel, replay->walk.at[made->maker].insn));
}

static void inquire(struct inquiry *inquiry)
{
	const struct replay *replay = inquiry->replay;
	struct provenance made = provenance_of(replay, inquiry->flow.kernel, replay->walk.len - 1);
	u32 compare;

	do
		compare = add_cause(inquiry, &made);
	while (compare != NO_MAKER && inquiry->explanation->tests.len < MAX_TESTS &&
	       find_verdict(inquiry, compare, &made));

	for (u32 at = inquiry->check;
	     at != NO_MAKER && (at = replay->facts.at[at].call) != NO_MAKER;)
		*vector_add(&inquiry->explanation->chain) = replay->walk.at[at].insn->addr;
}

void explain(struct explanation *explanation, struct kernel *kernel, const struct hit *hit)
{
	static const enum obstacle stops[__LBRCAP_STOP_MAX] = {
		[LBRCAP_STOP_STEPS] = OUT_OF_STEPS,
		[LBRCAP_STOP_TIME] = OUT_OF_TIME,
		[LBRCAP_STOP_ROOM] = OUT_OF_ROOM,
		[LBRCAP_STOP_UNSAFE] = NOT_STEPPED,
	};
	struct inquiry inquiry = { explanation, hit->replay, .check = NO_MAKER };
	u8 stop = hit->stepping.stop;

	*explanation = (struct explanation){ { 0 } };
	if (stop) {
		explanation->obstacle = stop < ARRAY_SIZE(stops) ? stops[stop] : NOT_STEPPED;
	} else if (!hit->path) {
		explanation->obstacle = NOT_STEPPED;
	} else if (!hit->replay->is_whole) {
		explanation->obstacle = NO_CODE;
	} else {
		flow_open(&inquiry.flow, kernel, &hit->replay->walk, -(s32)hit_result(hit).error);
		inquire(&inquiry);
		flow_close(&inquiry.flow);
	}
}

void explanation_free(struct explanation *explanation)
{
	free(explanation->tests.at);
	free(explanation->chain.at);
}
