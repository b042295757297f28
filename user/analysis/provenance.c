// SPDX-License-Identifier: GPL-2.0
#include "analysis/provenance.h"

/*
 * A service knows nothing of why it is asked, so the line that asks is the reason, and no line of
 * its own. That is so of lib/, which has no ftrace hooks, and of a few more.
 */
static bool is_service(struct kernel *kernel, const struct insn *insn)
{
	static const char *const words[] = { "capable",	     "capability",    "fget",
					     "fdget",	     "pid_task",      "find_vpid",
					     "find_get_pid", "find_pid_ns",   "_by_vpid",
					     "_by_pid",	     "request_module" };
	const struct symbol *symbol = symtab_find(&kernel->symtab, insn->addr);

	for (size_t i = 0; symbol && i < ARRAY_SIZE(words); i++)
		if (strstr(symbol_name(&kernel->symtab, symbol), words[i]))
			return true;
	return symbol && insn->role == ROLE_FUNCTION && !function_has_hook(kernel, symbol->addr);
}

static bool is_number(const struct operand *operand)
{
	return operand->kind == OPERAND_NUMBER;
}

/* As in "xor %eax,%eax", and "or $-1,%eax", the short way to load -EPERM. */
static bool makes_constant(const struct insn *insn)
{
	switch (insn->operation) {
	case OP_MOVE:
	case OP_PUSH:
		return is_number(&insn->source);
	case OP_XOR:
	case OP_SUBTRACT:
		return has_one_register(insn);
	case OP_OR:
		return is_number(&insn->source) && (s32)insn->source.number == -1;
	default:
		return false;
	}
}

/* The one input that an instruction copies or changes. NULL if it has none, or two. */
static const struct input *input_of(const struct insn *insn, const struct fact *fact)
{
	switch (insn->operation) {
	case OP_MOVE:
	case OP_MOVE_SIGNED:
	case OP_PUSH:
	case OP_POP:
		return &fact->source;
	case OP_ADDRESS:
		return insn->source.index == NO_REGISTER || insn->source.index == insn->source.reg ?
			       &fact->source :
			       NULL;
	case OP_SELECT:
		if (!fact->condition)
			return NULL;
		return fact->condition == IS_TRUE ? &fact->source : &fact->dest;
	case OP_NEGATE:
	case OP_NOT:
		return &fact->dest;
	case OP_ADD:
	case OP_SUBTRACT:
	case OP_AND:
	case OP_OR:
	case OP_XOR:
	case OP_SHIFT_LEFT:
	case OP_SHIFT_RIGHT:
		return is_number(&insn->source) ? &fact->dest : NULL;
	default:
		return insn->branch.flow == FLOW_RETURN ? &fact->source : NULL;
	}
}

static bool masks_with_error(const struct insn *insn, const struct fact *fact)
{
	return insn->operation == OP_AND && is_number(&insn->source) &&
	       is_error((s32)insn->source.number) && (u32)fact->dest.value == ~0U;
}

/* Notes how the value has got into the activation of @index, from that of @before. */
static void note_handover(struct provenance *found, const struct replay *replay, u32 index,
			  u32 before)
{
	const struct fact *facts = replay->facts.at;
	const struct insn *insn = replay->walk.at[index].insn;

	if (insn->branch.flow == FLOW_RETURN) {
		found->left_by = index;
		found->store = NO_MAKER;
	} else if (found->left_by != NO_MAKER && facts[found->left_by].call != NO_MAKER &&
		   facts[found->left_by].call > index && facts[found->left_by].call <= before &&
		   insn->operation != OP_PUSH) {
		found->passed_through = replay->walk.at[facts[found->left_by].call].next;
	}
	if (insn->dest.kind == OPERAND_MEMORY && facts[index].call != facts[before].call)
		found->store = index;
}

struct provenance provenance_of(const struct replay *replay, struct kernel *kernel, u32 maker)
{
	struct provenance found = { MADE_OF_DATA, maker, NO_MAKER, NO_MAKER };
	AUTO_FREE VECTOR(u32) returns = { 0 };
	u32 mask = NO_MAKER;

	for (u32 before = maker; maker != NO_MAKER;) {
		const struct executed *it = &replay->walk.at[maker];
		const struct fact *fact = &replay->facts.at[maker];
		const struct input *input = input_of(it->insn, fact);

		note_handover(&found, replay, maker, before);
		found.maker = before = maker;
		if (it->insn->branch.flow == FLOW_RETURN)
			*vector_add(&returns) = maker;
		if (masks_with_error(it->insn, fact))
			mask = maker;

		if (replay_is_skip(it) || it->insn->branch.flow == FLOW_CALL)
			found.kind = MADE_UNSEEN;
		else if (fact->has_faulted)
			found.kind = MADE_BY_FAULT;
		else if (makes_constant(it->insn))
			found.kind = MADE_AS_CONSTANT;
		else if (it->insn->operation >= OP_SET)
			found.kind = MADE_BY_CONDITION;
		maker = found.kind == MADE_OF_DATA && input ? input->maker : NO_MAKER;
	}
	if (found.kind == MADE_OF_DATA && mask != NO_MAKER) {
		found.kind = MADE_BY_MASK;
		found.maker = mask;
	}

	/* Of the callees that have returned it, those that were only given it don't count. */
	found.left_by = NO_MAKER;
	vector_for_each(index, &returns) {
		u32 call = replay->facts.at[*index].call;

		if (call != NO_MAKER && call > found.maker)
			continue;
		found.is_from_service |= !replay_is_skip(&replay->walk.at[*index]) &&
					 is_service(kernel, replay->walk.at[*index].insn);
		if (call == replay->facts.at[found.maker].call)
			found.left_by = *index;
	}
	return found;
}
