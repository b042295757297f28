// SPDX-License-Identifier: GPL-2.0
#include "analysis/definitions.h"
#include "model/hit.h"

#define MAX_VISITS 65536
#define MAX_OFFSET (1 << 20) /* far beyond any stack frame of the kernel */

/* A register, or the slot at an offset from one. */
struct home {
	int reg;
	bool is_slot;
	s64 offset;
};

struct search {
	const struct outline *outline;
	struct definitions found;
	VECTOR(struct question {
		u64 addr;
		struct home home;
	})
	questions;
	struct table asked;
};

/* Exact, not a hash: all the code of one function lies within 4 GiB. */
static u64 key_of(u64 addr, struct home home)
{
	return addr << 32 | (u64)(home.offset + MAX_OFFSET) << 5 | home.is_slot << 4 | home.reg;
}

static struct home home_of(const struct operand *operand)
{
	bool is_slot = operand->kind == OPERAND_MEMORY;

	return (struct home){ operand->reg, is_slot, is_slot ? operand->number : 0 };
}

static bool is_in_range(struct home home)
{
	return home.offset > -MAX_OFFSET && home.offset < MAX_OFFSET;
}

/* What does @home hold just before the instruction at @addr? */
static void ask(struct search *search, u64 addr, struct home home)
{
	if (!is_in_range(home) || search->asked.len == MAX_VISITS)
		search->found.kinds |= DEFINED_UNREADABLY;
	else if (table_mark(&search->asked, key_of(addr, home)))
		*vector_add(&search->questions) = (struct question){ addr, home };
}

static void found_constant(struct definitions *found, s32 constant)
{
	if ((found->kinds & DEFINED_AS_CONSTANT) && found->constant != constant)
		found->kinds |= DEFINED_AS_CONSTANTS;
	found->kinds |= DEFINED_AS_CONSTANT;
	found->constant = constant;
	if (is_error(constant)) {
		found->highest = found->lowest ? MAX(found->highest, constant) : constant;
		found->lowest = MIN(found->lowest, constant);
	}
}

static void found_call(struct definitions *found, u64 callee)
{
	size_t i = 0;

	found->kinds |= DEFINED_BY_CALL;
	while (i < MAX_CALLEES && found->callees[i] && found->callees[i] != callee)
		i++;
	if (i < MAX_CALLEES)
		found->callees[i] = callee;
}

static void follow_operand(struct search *search, const struct insn *insn,
			   const struct operand *operand)
{
	if (operand->kind == OPERAND_NUMBER)
		found_constant(&search->found, (s32)operand->number);
	else if (operand->kind == OPERAND_REGISTER || outline_is_slot(search->outline, operand))
		ask(search, insn->addr, home_of(operand));
	else
		search->found.kinds |= DEFINED_AS_DATA;
}

static void follow_write(struct search *search, const struct insn *insn)
{
	const struct operand *dest = &insn->dest, *source = &insn->source;
	enum operation operation = insn->operation;
	bool is_copy = operation == OP_MOVE || operation == OP_MOVE_SIGNED;

	if (is_copy || operation == OP_SELECT) {
		follow_operand(search, insn, source);
		if (dest->size < 4 || (source->kind != OPERAND_NUMBER && source->size < 4))
			search->found.kinds |= DEFINED_AS_DATA; /* only a part is copied */
		if (!is_copy)
			follow_operand(search, insn, dest);
	} else if (insn_is_fork(insn)) {
		search->found.kinds |= DEFINED_BY_CONDITION;
	} else if (operation == OP_XOR && source->kind == OPERAND_REGISTER &&
		   dest->kind == OPERAND_REGISTER && source->reg == dest->reg) {
		found_constant(&search->found, 0);
	} else if (operation == OP_OR && source->kind == OPERAND_NUMBER && dest->size >= 4 &&
		   (s32)source->number == -1) {
		found_constant(&search->found, -1);
	} else {
		search->found.kinds |= DEFINED_AS_DATA;
		/* A counter or a set of flags still tells of the constant that it began as. */
		if (operation >= OP_ADD)
			follow_operand(search, insn, dest);
	}
}

static void follow_register(struct search *search, const struct insn *insn, struct home home)
{
	if (!(insn->clobbers & 1 << home.reg))
		ask(search, insn->addr, home);
	else if (insn->branch.flow == FLOW_CALL && home.reg == REG_RESULT)
		found_call(&search->found, insn->branch.target);
	else if (insn->branch.flow == FLOW_CALL)
		search->found.kinds |= DEFINED_UNREADABLY;
	else if (insn->dest.kind == OPERAND_REGISTER && insn->dest.reg == home.reg)
		follow_write(search, insn);
	else
		search->found.kinds |= DEFINED_AS_DATA;
}

/* The slot keeps its place while the stack pointer moves, so its offset changes. */
static void follow_moved_slot(struct search *search, const struct insn *insn, struct home home)
{
	bool is_by_number = insn->source.kind == OPERAND_NUMBER;

	if (home.reg == REG_STACK && insn->operation == OP_PUSH && !home.offset) {
		follow_operand(search, insn, &insn->source);
		return;
	}
	if (home.reg == REG_STACK && (insn->operation == OP_PUSH || insn->operation == OP_POP))
		home.offset += insn->operation == OP_PUSH ? -8 : 8;
	else if (is_by_number && (insn->operation == OP_ADD || insn->operation == OP_SUBTRACT))
		home.offset +=
			insn->operation == OP_ADD ? insn->source.number : -insn->source.number;
	else
		home.offset = MAX_OFFSET;
	ask(search, insn->addr, home);
}

static void follow_slot(struct search *search, const struct insn *insn, struct home home)
{
	const struct operand *dest = &insn->dest;
	struct operand slot = { OPERAND_MEMORY, 4, 0, home.reg, NO_REGISTER, home.offset };
	bool stores = dest->kind == OPERAND_MEMORY && insn->operation != OP_NONE &&
		      (insn->operation < OP_COMPARE || insn->operation > OP_TEST_BIT);
	bool is_to_slot = stores && outline_is_slot(search->outline, dest);

	if (is_to_slot && dest->reg == home.reg && dest->number < home.offset + slot.size &&
	    home.offset < dest->number + dest->size) {
		if (dest->number == home.offset)
			follow_write(search, insn);
		else
			search->found.kinds |= DEFINED_AS_DATA;
	} else if (insn->branch.flow == FLOW_CALL && !outline_is_private(search->outline, &slot)) {
		search->found.kinds |= DEFINED_AS_DATA; /* such as copy_from_user() leaves */
	} else if (insn->clobbers & 1 << home.reg) {
		follow_moved_slot(search, insn, home);
	} else {
		if (stores && !is_to_slot && !outline_is_private(search->outline, &slot))
			search->found.kinds |= DEFINED_AS_DATA;
		ask(search, insn->addr, home);
	}
}

static struct definitions search_back(const struct outline *outline, u64 addr, struct home home)
{
	struct search search = { outline };

	ask(&search, addr, home);
	for (size_t next = 0; next < search.questions.len; next++) {
		struct question question = search.questions.at[next];
		size_t count;
		const struct edge *edges = outline_edges_to(outline, question.addr, &count);

		if (question.addr == outline->entry)
			search.found.kinds |= DEFINED_AS_DATA;
		for (size_t i = 0; i < count; i++) {
			if (question.home.is_slot)
				follow_slot(&search, edges[i].from, question.home);
			else
				follow_register(&search, edges[i].from, question.home);
		}
	}
	table_drop(&search.asked);
	free(search.questions.at);
	if (!search.found
		     .kinds) /* only an exception's fixup leads here, with what the fault left */
		search.found.kinds = DEFINED_AS_DATA;
	return search.found;
}

struct definitions definitions_at(struct kernel *kernel, const struct insn *insn,
				  const struct operand *home)
{
	struct outline *outline = outline_of(kernel, insn);
	struct definitions *found;
	u64 key;

	if (!outline->entry || !is_in_range(home_of(home)))
		return (struct definitions){ DEFINED_UNREADABLY };
	key = key_of(insn->addr, home_of(home));
	found = table_get(&outline->definitions, key);
	if (!found) {
		found = xzalloc(sizeof(*found));
		*found = search_back(outline, insn->addr, home_of(home));
		table_put(&outline->definitions, key, found);
	}
	return *found;
}
