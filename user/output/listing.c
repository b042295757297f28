// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "output/listing.h"

#define UNKNOWN (~0UL) /* the length of a run that the cache remembers as a failure */

/* Names a target only where a recording will be able to. */
static void describe(struct run_insn *line, const struct insn *insn, struct kernel *kernel,
		     u64 next)
{
	const struct symtab *symtab = &kernel->symtab;
	u8 bytes[MAX_INSN];
	char *text = decode_text(insn->addr, bytes,
				 kernel_read(kernel, insn->addr, bytes, MAX_INSN)),
	     *name = NULL;
	const char *operand = insn->branch.flow == FLOW_NEXT ? NULL : strstr(text, " 0x");
	u64 target = operand ? strtoull(operand, NULL, 16) : 0;
	const struct symbol *symbol = symtab_find(symtab, target);

	if (symbol && (target == next || kernel_same_function(kernel, target, insn->addr) ||
		       kernel_role(kernel, target) >= ROLE_INDIRECT_THUNK))
		name = plain_copy(symbol_name(symtab, symbol));
	line->addr = insn->addr;
	if (name)
		snprintf(line->text, sizeof(line->text), "%.*s %.80s+0x%llx", (int)(operand - text),
			 text, name, target - symbol->addr);
	else
		snprintf(line->text, sizeof(line->text), "%s", text);
	free(name);
	free(text);
}

static struct run *new_run(struct places *places, const struct trace *trace, struct leg leg)
{
	AUTO_FREE struct trail trail = { { 0 } };
	bool is_known = walk_leg(&trail, places->kernel, trace->branch, leg);
	size_t len = is_known ? trail.all.len : 0;
	struct run *run = xzalloc(sizeof(*run) + len * sizeof(*run->insns));

	run->leg = leg;
	run->len = is_known ? len : UNKNOWN;
	for (size_t i = 0; i < len; i++)
		describe(&run->insns[i], trail.all.at[i].insn, places->kernel, leg.next);
	return run;
}

const struct run *run_between(struct places *places, const struct trace *trace, u64 start, u64 end,
			      u64 next)
{
	u64 key = hash_mix(hash_mix(hash_mix(0, start), end), next);
	struct run *run = table_get(&places->runs, key);

	if (!run || run->leg.start != start || run->leg.end != end || run->leg.next != next) {
		run = new_run(places, trace, (struct leg){ start, end, next });
		free(table_put(&places->runs, key, run));
	}
	return run->len == UNKNOWN ? NULL : run;
}

const struct run *run_to_hit(struct places *places, const struct trace *trace, u64 start,
			     const struct hit *hit)
{
	return run_between(places, trace, start, hit->site->at == AT_RETURN ? 0 : hit->site->addr,
			   0);
}
