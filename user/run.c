// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "run.h"

#define MAX_RUN 1024
#define UNKNOWN (~0UL) /* the length of a run that the cache remembers as a failure */

/* Names a target only where a recording will be able to. */
static void describe(struct run_insn *line, const struct insn *insn, const struct kernel *kernel,
		     u64 next)
{
	const struct symtab *symtab = &kernel->symtab;
	const char *operand = insn->branch.flow == FLOW_NEXT ? NULL : strstr(insn->text, " 0x");
	u64 target = operand ? strtoull(operand, NULL, 16) : 0;
	const struct symbol *symbol = symtab_find(symtab, target);
	char *name = NULL;

	if (symbol && (target == next || kernel_same_function(kernel, target, insn->addr) ||
		       kernel_role(kernel, target) >= ROLE_INDIRECT_THUNK))
		name = plain_copy(symbol_name(symtab, symbol));
	line->addr = insn->addr;
	if (name)
		snprintf(line->text, sizeof(line->text), "%.*s %.80s+0x%llx",
			 (int)(operand - insn->text), insn->text, name, target - symbol->addr);
	else
		snprintf(line->text, sizeof(line->text), "%s", insn->text);
	free(name);
}

bool is_fused(struct kernel *kernel, const struct insn *insn, u64 next)
{
	struct branch following = branch_at(kernel, insn->addr + insn->size);

	return insn->branch.flow == FLOW_NEXT && following.flow == FLOW_COND &&
	       following.target == next;
}

static struct run *decode(struct kernel *kernel, u64 start, u64 end, u64 next)
{
	struct run *run = xzalloc(sizeof(*run));
	struct insn insn;

	*run = (struct run){ start, end, next };
	for (u64 addr = start; run->len < MAX_RUN; addr += insn.size) {
		enum flow flow;

		if (!insn_decode(kernel, addr, &insn) || (end && addr > end))
			break;
		if (end - start > MAX_CROSSING_RUN && !kernel_same_function(kernel, start, addr))
			break;
		flow = insn.branch.flow;
		if (addr == end && next && is_fused(kernel, &insn, next))
			end += insn.size;
		/* The probed instruction hasn't run yet, nor has an interrupted one. */
		if (addr == end && (next ? flow == FLOW_NEXT : flow != FLOW_RETURN))
			return run;
		run = xrealloc(run, sizeof(*run) + ++run->len * sizeof(*run->insns));
		describe(&run->insns[run->len - 1], &insn, kernel, next);
		if (addr == end || (!end && flow == FLOW_RETURN))
			return run;
		if (flow != FLOW_NEXT && flow != FLOW_COND)
			break;
	}
	run->len = UNKNOWN;
	return xrealloc(run, sizeof(*run));
}

const struct run *run_between(struct places *places, u64 start, u64 end, u64 next)
{
	u64 key = hash_mix(hash_mix(hash_mix(0, start), end), next);
	struct run *run = table_get(&places->runs, key);

	if (!run || run->start != start || run->end != end || run->next != next) {
		run = decode(places->kernel, start, end, next);
		free(table_put(&places->runs, key, run));
	}
	return run->len == UNKNOWN ? NULL : run;
}

const struct run *run_to_hit(struct places *places, u64 start, const struct hit *hit)
{
	return run_between(places, start, hit->site->at == AT_RETURN ? 0 : hit->site->addr, 0);
}
