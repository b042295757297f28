// SPDX-License-Identifier: GPL-2.0
#include "sites/clones.h"
#include "symbols/insn.h"

#define REACH	   (128 << 10) /* a clone is static, so its callers are near it */
#define MAX_VISITS 1024

struct survey {
	struct kernel *kernel;
	struct debuginfo *debuginfo;
	u64 clone;
	bool is_called, is_used;
};

static bool returns_a_result(const struct survey *survey, u64 addr)
{
	struct type function = { 0 }, result;

	if (survey->debuginfo)
		function = debuginfo_function(survey->debuginfo, addr);
	result = type_resolve(&function).next;
	return !function.id || type_resolve(&result).kind != TYPE_VOID;
}

static bool names_result(const struct operand *operand)
{
	if (operand->kind == OPERAND_OTHER)
		return operand->size == 1; /* %ah, perhaps */
	return operand->kind != OPERAND_NUMBER &&
	       (operand->reg == REG_RESULT || operand->index == REG_RESULT);
}

static bool overwrites_result(const struct insn *insn)
{
	if (!is_register(&insn->dest, REG_RESULT))
		return false;
	if (is_register(&insn->source, REG_RESULT))
		return insn->operation == OP_XOR || insn->operation == OP_SUBTRACT_CARRY;
	return !names_result(&insn->source) &&
	       (insn->operation == OP_MOVE || insn->operation == OP_MOVE_SIGNED ||
		insn->operation == OP_ADDRESS || insn->operation == OP_POP ||
		insn->operation == OP_SET);
}

static bool may_read_result(const struct survey *survey, const struct insn *insn)
{
	switch (insn->branch.flow) {
	case FLOW_NEXT:
		return !insn->is_nop && (names_result(&insn->dest) || names_result(&insn->source) ||
					 (insn->clobbers & 1 << REG_RESULT));
	case FLOW_RETURN:
		return returns_a_result(survey, insn->addr);
	case FLOW_BUG:
		return false;
	default:
		return !insn->branch.target;
	}
}

/* Follows every way from @start until the result is overwritten. In doubt, it is used. */
static bool uses_result(const struct survey *survey, u64 start)
{
	AUTO_FREE VECTOR(u64) open = { 0 };
	AUTO_DROP struct table seen = { 0 };
	bool is_used = false;

	*vector_add(&open) = start;
	while (open.len && !is_used) {
		u64 addr = open.at[--open.len];
		struct insn insn;

		if (!kernel_same_function(survey->kernel, start, addr) || !table_mark(&seen, addr))
			continue;
		is_used = seen.len > MAX_VISITS || !insn_decode(survey->kernel, addr, &insn);
		if (is_used || overwrites_result(&insn))
			continue;
		is_used = may_read_result(survey, &insn);
		if (insn.branch.flow == FLOW_COND || insn.branch.flow == FLOW_JUMP)
			*vector_add(&open) = insn.branch.target;
		if (insn.branch.flow == FLOW_COND || insn.branch.flow == FLOW_NEXT ||
		    insn.branch.flow == FLOW_BUG)
			*vector_add(&open) = insn_end(&insn);
	}
	return is_used;
}

/* Two bytes of some operand may well look like a short jump to the clone. In doubt, it does. */
static bool starts_instruction(struct kernel *kernel, u64 addr)
{
	const struct symbol *function = symtab_find(&kernel->symtab, addr);
	u64 at = function ? function->addr : addr;
	struct insn insn;

	while (at < addr && insn_decode(kernel, at, &insn))
		at = insn_end(&insn);
	return at <= addr;
}

/* Looks for calls and tail calls. Near the clone, one of those may be a short jump. */
static void survey_block(struct survey *survey, u64 start)
{
	const u8 *block = code_block(&survey->kernel->code, start);

	for (size_t i = 0; block && i < CODE_BLOCK && !survey->is_used; i++) {
		u64 addr = start + i;
		bool is_near = addr + CODE_BLOCK - survey->clone < 2 * CODE_BLOCK;
		struct branch branch;
		struct insn call;

		if (!may_branch_far(block[i]) && !is_near)
			continue;
		branch = branch_at(survey->kernel, addr);
		if (branch.target != survey->clone ||
		    kernel_same_function(survey->kernel, addr, survey->clone) ||
		    (!may_branch_far(block[i]) && !starts_instruction(survey->kernel, addr)))
			continue;
		survey->is_called = true;
		if (branch.flow != FLOW_CALL)
			survey->is_used = returns_a_result(survey, addr);
		else
			survey->is_used = !insn_decode(survey->kernel, addr, &call) ||
					  uses_result(survey, insn_end(&call));
	}
}

bool clone_lacks_result(struct kernel *kernel, struct debuginfo *debuginfo,
			const struct symbol *symbol)
{
	const char *name = symbol_name(&kernel->symtab, symbol);
	struct survey survey = { kernel, debuginfo, symbol->addr };
	u64 first = symbol->addr - symbol->addr % CODE_BLOCK;

	if (!name[name_stem(name)])
		return false;
	for (u64 distance = 0; distance < REACH && !survey.is_used; distance += CODE_BLOCK) {
		survey_block(&survey, first + distance);
		survey_block(&survey, first - distance - CODE_BLOCK);
	}
	return survey.is_called && !survey.is_used;
}
