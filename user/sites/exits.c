// SPDX-License-Identifier: GPL-2.0
/*
 * Every byte of the function is decoded in turn. Following its branches would miss the blocks
 * that only a jump label, while it is off, or an exception fixup leads to.
 */
#include "base/io.h"
#include "sites/exits.h"
#include "symbols/insn.h"

#define MAX_PARTS 4

struct search {
	struct kernel *kernel;
	struct lbrcap_site *site;
	const struct symbol *parts[MAX_PARTS]; /* the function, then its cold parts */
	size_t nr_parts;
	struct table starts; /* of instructions, but not of int3 */
	VECTOR(u64) targets;
};

static bool is_patched(const char *name)
{
	AUTO_FREE char *pattern = xprintf(
		"/sys/kernel/{livepatch/*/*/%s{,\\,*},kpatch/patches/*/*/%s*,kpatch/*/*/%s\\,*,kgraft/*/refs}",
		name, name, name);
	AUTO_GLOB paths = { 0 };

	/* kGraft doesn't say which functions its patches replace. */
	return glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &paths) == 0;
}

static const char *find_cold_parts(struct search *search)
{
	const struct symtab *symtab = &search->kernel->symtab;
	const struct symbol *function = search->parts[0];
	const char *name = symbol_name(symtab, function);
	bool has_twin = false;

	vector_for_each(symbol, &symtab->symbols) {
		const char *other = symbol_name(symtab, symbol);

		if (*other != *name || symbol->addr == function->addr ||
		    !same_function(name, other) ||
		    strcmp(symbol_module(symtab, symbol), symbol_module(symtab, function)) != 0)
			continue;
		if (name_role(other) != ROLE_COLD)
			has_twin = true;
		else if (search->nr_parts == MAX_PARTS)
			return "it has too many cold parts";
		else
			search->parts[search->nr_parts++] = symbol;
	}
	return has_twin && search->nr_parts > 1 ? "its cold part may be a namesake's" : NULL;
}

static bool is_inside(const struct search *search, u64 addr)
{
	for (size_t i = 0; i < search->nr_parts; i++)
		if (addr - search->parts[i]->addr < search->parts[i]->size)
			return true;
	return false;
}

static const char *check_insn(struct search *search, const struct insn *insn)
{
	struct lbrcap_site *site = search->site;
	u64 target = insn->branch.target;

	switch (insn->branch.flow) {
	case FLOW_RETURN:
		if (site->nr_exits == LBRCAP_MAX_EXITS)
			return "it has more than four return instructions";
		site->exits[site->nr_exits++] = insn->addr;
		return NULL;
	case FLOW_COND:
	case FLOW_JUMP:
		if (!target)
			return "it has an indirect jump, which may leave it";
		if (!is_inside(search, target))
			return "it can leave by a jump: a tail call, or another tracer's probe";
		*vector_add(&search->targets) = target;
		return NULL;
	case FLOW_CALL: /* an inline retpoline, whose "ret" is no exit */
		return target != site->addr && is_inside(search, target) ? "it calls into itself" :
									   NULL;
	case FLOW_OTHER:
		return "it can leave by a far branch";
	default:
		return NULL;
	}
}

static const char *check_part(struct search *search, const struct symbol *part)
{
	bool reachable = true; /* by running on from the instruction before */
	struct insn insn;

	for (u64 addr = part->addr; addr < part->addr + part->size; addr += insn.size) {
		const char *problem;

		if (!reachable && code_has_ended(search->kernel, addr))
			break;
		if (!insn_decode(search->kernel, addr, &insn))
			return "it has an instruction that capstone doesn't know";
		if (insn.branch.flow == FLOW_TRAP) {
			if (reachable)
				return "another tracer has a probe in it";
			continue;
		}
		problem = check_insn(search, &insn);
		if (problem)
			return problem;
		table_mark(&search->starts, addr);
		/* A call that is followed by padding is one that never returns. */
		if (!insn.is_nop)
			reachable = insn.branch.flow == FLOW_NEXT || insn.branch.flow == FLOW_COND;
	}
	return reachable ? "it runs on into the next function" : NULL;
}

static const char *search_exits(struct search *search)
{
	const char *problem = find_cold_parts(search);

	for (size_t i = 0; i < search->nr_parts && !problem; i++)
		problem = check_part(search, search->parts[i]);
	if (problem)
		return problem;
	for (size_t i = 0; i < search->targets.len; i++)
		if (!table_get(&search->starts, search->targets.at[i]))
			return "another tracer has a probe in it";
	return search->site->nr_exits ? NULL : "it never returns";
}

const char *exits_find(struct kernel *kernel, struct lbrcap_site *site)
{
	const struct symbol *function = symtab_find(&kernel->symtab, site->addr);
	struct lbrcap_site found = *site;
	struct search search = { kernel, &found, { function }, 1 };
	const char *problem;

	if (!have_disassembler)
		return "finding them " NEEDS_CAPSTONE;
	if (!function)
		return "the function's size is unknown";
	if (kernel->live && code_problem(&kernel->code))
		return code_problem(&kernel->code);
	if (is_patched(symbol_name(&kernel->symtab, function)))
		return "it may be live-patched";

	problem = search_exits(&search);
	if (!problem)
		*site = found;
	table_drop(&search.starts);
	free(search.targets.at);
	return problem;
}
