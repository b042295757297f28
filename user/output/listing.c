// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "output/listing.h"

#define MAX_LISTINGS 16384

/* Names a target only where a recording will be able to. */
static void describe(struct listing_line *line, const struct insn *insn, struct kernel *kernel,
		     u64 next)
{
	const struct symtab *symtab = &kernel->symtab;
	u8 bytes[MAX_INSN];
	AUTO_FREE char *text = decode_text(insn->addr, bytes,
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
}

static struct listing *new_listing(struct kernel *kernel, u32 branch_filter, struct run run)
{
	AUTO_FREE struct walk walk = { 0 };
	bool is_known = walk_run(&walk, kernel, branch_filter, run);
	size_t len = is_known ? walk.len : 0;
	struct listing *listing = xzalloc(sizeof(*listing) + len * sizeof(*listing->lines));

	*listing = (struct listing){ run, is_known, len };
	for (size_t i = 0; i < len; i++)
		describe(&listing->lines[i], walk.at[i].insn, kernel, run.next);
	return listing;
}

static bool is_listing_of(const void *listing, const void *run)
{
	return memcmp(&((const struct listing *)listing)->run, run, sizeof(struct run)) == 0;
}

const struct listing *listing_of(struct output *output, struct run run)
{
	u64 hash = hash_mix(hash_mix(hash_mix(0, run.start), run.end), run.next);
	struct listing *listing = table_find(&output->listings, hash, is_listing_of, &run);

	if (!listing) {
		if (output->listings.len == MAX_LISTINGS)
			output_forget(output);
		listing = new_listing(output->locs->kernel, output->trace->branch_filter, run);
		table_add(&output->listings, hash, listing);
	}
	return listing->is_known ? listing : NULL;
}
