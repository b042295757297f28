// SPDX-License-Identifier: GPL-2.0
#include "analysis/definitions.h"
#include "model/hit.h"

#define MAX_VISITS 65536
#define MAX_OFFSET (1 << 20) /* far beyond any stack frame of the kernel */

/* A register, or the slot at an offset from one. */
struct storage {
	int reg;
	bool is_slot;
	s64 offset;
};

struct search {
	const struct cfg *cfg;
	struct definitions found;
	VECTOR(struct question {
		u64 addr;
		struct storage storage;
	})
	questions;
	struct table asked;
};

/* Exact, not a hash: all the code of one function lies within 4 GiB. */
static u64 key_of(u64 addr, struct storage storage)
{
	return addr << 32 | (u64)(storage.offset + MAX_OFFSET) << 5 | storage.is_slot << 4 |
	       storage.reg;
}

static struct storage storage_of(const struct operand *operand)
{
	bool is_slot = operand->kind == OPERAND_MEMORY;

	return (struct storage){ operand->reg, is_slot, is_slot ? operand->number : 0 };
}

static bool is_in_range(struct storage storage)
{
	return storage.offset > -MAX_OFFSET && storage.offset < MAX_OFFSET;
}

/* What does @storage hold just before the instruction at @addr? */
static void ask(struct search *search, u64 addr, struct storage storage)
{
	if (!is_in_range(storage) || search->asked.len == MAX_VISITS)
		search->found.kinds |= DEFINED_UNREADABLY;
	else if (table_mark(&search->asked, key_of(addr, storage)))
		*vector_add(&search->questions) = (struct question){ addr, storage };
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
	else if (operand->kind == OPERAND_REGISTER || cfg_is_slot(search->cfg, operand))
		ask(search, insn->addr, storage_of(operand));
	else
		search->found.kinds |= DEFINED_AS_DATA;
}

/* What @insn adds to all of @reg, if that is a number and all that it does to it. Otherwise 0. */
static u32 term_of(const struct insn *insn, int reg)
{
	u32 number = (u32)insn->source.number;

	if (!is_register(&insn->dest, reg) || insn->dest.size < 4 ||
	    insn->source.kind != OPERAND_NUMBER)
		return 0;
	return insn->operation == OP_ADD ? number : insn->operation == OP_SUBTRACT ? -number : 0;
}

/*
 * A compiler may make one error out of another, as in "mov $-EBADF, %ebx ... add $8, %ebx".
 * Returns whether @insn is such a sum, with only one way from the constant to it.
 */
static bool follow_sum(struct search *search, const struct insn *insn)
{
	int reg = insn->dest.reg;
	u32 sum = term_of(insn, reg);

	if (!sum)
		return false;
	for (size_t steps = 0; steps < search->cfg->edges.len; steps++) {
		size_t count;
		const struct edge *edge = cfg_edges_to(search->cfg, insn->addr, &count);

		if (count != 1 || insn->addr == search->cfg->entry)
			return false;
		insn = edge->from;
		sum += term_of(insn, reg);
		if (term_of(insn, reg) || !(insn->clobbers & 1 << reg))
			continue;
		if (insn->operation != OP_MOVE || insn->source.kind != OPERAND_NUMBER ||
		    insn->dest.size < 4)
			return false;
		found_constant(&search->found, (s32)(sum + (u32)insn->source.number));
		return true;
	}
	return false;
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
	} else if (operation == OP_XOR && has_one_register(insn)) {
		found_constant(&search->found, 0);
	} else if (operation == OP_OR && source->kind == OPERAND_NUMBER && dest->size >= 4 &&
		   (s32)source->number == -1) {
		found_constant(&search->found, -1);
	} else if (!follow_sum(search, insn)) {
		search->found.kinds |= DEFINED_AS_DATA;
		/* A counter or a set of flags still tells of the constant that it began as. */
		if (operation >= OP_ADD)
			follow_operand(search, insn, dest);
	}
}

static void follow_register(struct search *search, const struct insn *insn, struct storage storage)
{
	if (!(insn->clobbers & 1 << storage.reg))
		ask(search, insn->addr, storage);
	else if (insn->branch.flow == FLOW_CALL && storage.reg == REG_RESULT)
		found_call(&search->found, insn->branch.target);
	else if (insn->branch.flow == FLOW_CALL)
		search->found.kinds |= DEFINED_UNREADABLY;
	else if (is_register(&insn->dest, storage.reg))
		follow_write(search, insn);
	else
		search->found.kinds |= DEFINED_AS_DATA;
}

/* The slot keeps its place while the stack pointer moves, so its offset changes. */
static void follow_moved_slot(struct search *search, const struct insn *insn,
			      struct storage storage)
{
	bool is_by_number = insn->source.kind == OPERAND_NUMBER;

	if (storage.reg == REG_STACK && insn->operation == OP_PUSH && !storage.offset) {
		follow_operand(search, insn, &insn->source);
		return;
	}
	if (storage.reg == REG_STACK && (insn->operation == OP_PUSH || insn->operation == OP_POP))
		storage.offset += insn->operation == OP_PUSH ? -8 : 8;
	else if (is_by_number && (insn->operation == OP_ADD || insn->operation == OP_SUBTRACT))
		storage.offset +=
			insn->operation == OP_ADD ? insn->source.number : -insn->source.number;
	else
		storage.offset = MAX_OFFSET;
	ask(search, insn->addr, storage);
}

static void follow_slot(struct search *search, const struct insn *insn, struct storage storage)
{
	const struct operand *dest = &insn->dest;
	struct operand slot = { OPERAND_MEMORY, 4, 0, storage.reg, NO_REGISTER, storage.offset };
	bool stores = dest->kind == OPERAND_MEMORY && insn->operation != OP_NONE &&
		      (insn->operation < OP_COMPARE || insn->operation > OP_TEST_BIT);
	bool is_to_slot = stores && cfg_is_slot(search->cfg, dest);

	if (is_to_slot && dest->reg == storage.reg && dest->number < storage.offset + slot.size &&
	    storage.offset < dest->number + dest->size) {
		if (dest->number == storage.offset)
			follow_write(search, insn);
		else
			search->found.kinds |= DEFINED_AS_DATA;
	} else if (insn->branch.flow == FLOW_CALL && !cfg_is_private(search->cfg, &slot)) {
		search->found.kinds |= DEFINED_AS_DATA; /* such as copy_from_user() leaves */
	} else if (insn->clobbers & 1 << storage.reg) {
		follow_moved_slot(search, insn, storage);
	} else {
		if (stores && !is_to_slot && !cfg_is_private(search->cfg, &slot))
			search->found.kinds |= DEFINED_AS_DATA;
		ask(search, insn->addr, storage);
	}
}

static struct definitions search_back(const struct cfg *cfg, u64 addr, struct storage storage)
{
	struct search search = { cfg };

	ask(&search, addr, storage);
	for (size_t next = 0; next < search.questions.len; next++) {
		struct question question = search.questions.at[next];
		size_t count;
		const struct edge *edges = cfg_edges_to(cfg, question.addr, &count);

		if (question.addr == cfg->entry)
			search.found.kinds |= DEFINED_AS_DATA;
		for (size_t i = 0; i < count; i++) {
			if (question.storage.is_slot)
				follow_slot(&search, edges[i].from, question.storage);
			else
				follow_register(&search, edges[i].from, question.storage);
		}
	}
	table_drop(&search.asked);
	free(search.questions.at);
	if (!search.found.kinds) /* only an exception's fixup leads here, after a fault */
		search.found.kinds = DEFINED_AS_DATA;
	return search.found;
}

struct definitions definitions_at(struct kernel *kernel, const struct insn *insn,
				  const struct operand *storage)
{
	struct cfg *cfg = cfg_of(kernel, insn);
	struct definitions *found;
	u64 key;

	if (!cfg->entry || !is_in_range(storage_of(storage)))
		return (struct definitions){ DEFINED_UNREADABLY };
	key = key_of(insn->addr, storage_of(storage));
	found = table_get(&cfg->definitions, key);
	if (!found) {
		table_put(&cfg->definitions, key, found = xzalloc(sizeof(*found)));
		*found = search_back(cfg, insn->addr, storage_of(storage));
	}
	return *found;
}
