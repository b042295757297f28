// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "analysis/cfg.h"
#include "model/hit.h"

#define MAX_PADDING 16

struct sweep {
	struct kernel *kernel;
	struct cfg *cfg;
	VECTOR(u64) parts; /* the function and its cold parts, as branches reveal them */
	VECTOR(const struct insn *) indirect_jumps;
	VECTOR(u64) orphans; /* instructions that the one before doesn't run into */
	s64 pushed;	     /* the bytes of arguments that are on the stack for the next call */
	bool has_pushed_rbp; /* last of all, and has made no room for variables since */
};

static void add_edge(struct cfg *cfg, const struct insn *from, u64 to)
{
	*vector_add(&cfg->edges) = (struct edge){ to, from };
}

static void add_part(struct sweep *sweep, u64 addr)
{
	u64 start = symtab_find(&sweep->kernel->symtab, addr)->addr;

	for (size_t i = 0; i < sweep->parts.len; i++)
		if (sweep->parts.at[i] == start)
			return;
	*vector_add(&sweep->parts) = start;
}

static void note_address_taken(struct sweep *sweep, int base, s64 offset)
{
	struct cfg *cfg = sweep->cfg;

	if (base == REG_STACK)
		cfg->lowest_from_rsp = MIN(cfg->lowest_from_rsp, offset - sweep->pushed);
	else if (base == REG_FRAME)
		cfg->lowest_from_rbp = MIN(cfg->lowest_from_rbp, offset);
}

static void note_stack_use(struct sweep *sweep, const struct insn *insn)
{
	const struct operand *dest = &insn->dest, *source = &insn->source;

	if (is_register(dest, REG_STACK) || insn->branch.flow != FLOW_NEXT) {
		sweep->pushed = 0;
		sweep->has_pushed_rbp = false;
	} else if (sweep->has_pushed_rbp && insn->operation == OP_MOVE &&
		   is_register(dest, REG_FRAME) && is_register(source, REG_STACK)) {
		sweep->cfg->has_frame_pointer = true;
	} else if (is_register(source, REG_STACK)) {
		note_address_taken(sweep, REG_STACK, 0);
	} else if (source->kind == OPERAND_MEMORY &&
		   (insn->operation == OP_ADDRESS || source->index != NO_REGISTER)) {
		note_address_taken(sweep, source->reg, source->number);
	} else if (dest->kind == OPERAND_MEMORY && dest->index != NO_REGISTER && !insn->is_nop) {
		note_address_taken(sweep, dest->reg, dest->number);
	}
	if (insn->operation == OP_PUSH) {
		sweep->pushed += 8;
		sweep->has_pushed_rbp = is_register(source, REG_FRAME);
	}
}

/* Returns whether the next instruction can follow it. A WARN() goes on after its ud2. */
static bool note_branch(struct sweep *sweep, const struct insn *insn)
{
	struct branch branch = insn->branch;

	if (branch.flow == FLOW_JUMP && !branch.target)
		*vector_add(&sweep->indirect_jumps) = insn;
	if ((branch.flow == FLOW_JUMP || branch.flow == FLOW_COND) &&
	    kernel_same_function(sweep->kernel, insn->addr, branch.target)) {
		add_edge(sweep->cfg, insn, branch.target);
		add_part(sweep, branch.target);
	}
	return branch.flow == FLOW_NEXT || branch.flow == FLOW_COND || branch.flow == FLOW_BUG ||
	       (branch.flow == FLOW_CALL && !insn->never_returns);
}

/* Returns whether all of it could be decoded. */
static bool sweep_part(struct sweep *sweep, u64 start)
{
	u64 end = start + symtab_find(&sweep->kernel->symtab, start)->size;
	const struct insn *previous = NULL, *insn;

	if (end - start > MAX_FUNCTION)
		return false;
	for (u64 addr = start; addr < end; addr = insn_end(insn)) {
		if ((!previous || previous->is_nop) && code_has_ended(sweep->kernel, addr))
			break;
		insn = insn_at(sweep->kernel, addr);
		if (!insn)
			return end - addr < MAX_PADDING;
		/* Where code runs into an int3, a kprobe hides an instruction. */
		if (insn->branch.flow == FLOW_TRAP && previous && !previous->is_nop &&
		    (previous->branch.flow == FLOW_NEXT || previous->branch.flow == FLOW_COND))
			return false;
		if (previous)
			add_edge(sweep->cfg, previous, addr);
		else if (addr != start && insn->branch.flow != FLOW_TRAP)
			*vector_add(&sweep->orphans) = addr;
		note_stack_use(sweep, insn);
		previous = note_branch(sweep, insn) ? insn : NULL;
	}
	return true;
}

static int by_target(const void *a, const void *b)
{
	const struct edge *x = a, *y = b;

	return x->to != y->to ? COMPARE(x->to, y->to) : COMPARE(x->from->addr, y->from->addr);
}

/* A switch's table can't be read, so its jump is taken to lead wherever nothing else does. */
static void add_table_edges(struct sweep *sweep)
{
	struct cfg *cfg = sweep->cfg;
	size_t unreached = 0, count;

	if (!sweep->indirect_jumps.len)
		return;
	for (size_t i = 0; i < sweep->orphans.len; i++) {
		cfg_edges_to(cfg, sweep->orphans.at[i], &count);
		if (!count && !insn_at(sweep->kernel, sweep->orphans.at[i])->is_nop)
			sweep->orphans.at[unreached++] = sweep->orphans.at[i];
	}
	if (unreached * sweep->indirect_jumps.len > MAX_FUNCTION)
		cfg->entry = 0;
	for (size_t i = 0; cfg->entry && i < unreached; i++)
		vector_for_each_pointer(jump, &sweep->indirect_jumps)
			add_edge(cfg, jump, sweep->orphans.at[i]);
	vector_sort(&cfg->edges, by_target);
}

static struct cfg *new_cfg(struct kernel *kernel, u64 addr)
{
	struct cfg *cfg = xzalloc(sizeof(*cfg));
	struct sweep sweep = { kernel, cfg };
	bool is_whole = true;

	cfg->lowest_from_rsp = cfg->lowest_from_rbp = INT64_MAX;
	add_part(&sweep, addr);
	for (size_t i = 0; i < sweep.parts.len; i++) {
		is_whole &= sweep_part(&sweep, sweep.parts.at[i]);
		if (kernel_role(kernel, sweep.parts.at[i]) != ROLE_COLD)
			cfg->entry = sweep.parts.at[i];
	}
	if (!is_whole)
		cfg->entry = 0;
	vector_sort(&cfg->edges, by_target);
	add_table_edges(&sweep);
	free(sweep.parts.at);
	free(sweep.indirect_jumps.at);
	free(sweep.orphans.at);
	return cfg;
}

struct cfg *cfg_of(struct kernel *kernel, const struct insn *insn)
{
	struct cfg *cfg = table_get(&kernel->cfgs, insn->symbol);

	if (!cfg)
		table_put(&kernel->cfgs, insn->symbol, cfg = new_cfg(kernel, insn->addr));
	return cfg;
}

static void cfg_free(void *cfg)
{
	struct cfg *it = cfg;

	table_clear(&it->definitions, free);
	free(it->edges.at);
	free(it);
}

void cfg_forget(struct kernel *kernel)
{
	table_clear(&kernel->cfgs, cfg_free);
	table_clear(&kernel->insns, free);
}

const struct edge *cfg_edges_to(const struct cfg *cfg, u64 addr, size_t *count)
{
	const struct edge *edges = cfg->edges.at;
	size_t low = vector_count_below(&cfg->edges, addr);

	for (*count = 0; low + *count < cfg->edges.len && edges[low + *count].to == addr;)
		++*count;
	return *count ? &edges[low] : NULL;
}

bool cfg_dominates(const struct cfg *cfg, const struct insn *insn, u64 addr)
{
	AUTO_FREE VECTOR(u64) todo = { 0 };
	AUTO_DROP struct table seen = { 0 };

	*vector_add(&todo) = addr;
	while (cfg->entry && todo.len) {
		size_t count;
		const struct edge *edges;

		addr = todo.at[--todo.len];
		if (addr == insn->addr || !table_mark(&seen, addr))
			continue;
		if (addr == cfg->entry)
			return false;
		edges = cfg_edges_to(cfg, addr, &count);
		for (size_t i = 0; i < count; i++)
			*vector_add(&todo) = edges[i].from->addr;
	}
	return cfg->entry;
}

bool cfg_makes_errors(const struct cfg *cfg)
{
	vector_for_each(edge, &cfg->edges) {
		const struct insn *insn = edge->from;

		if (insn->operation == OP_MOVE && insn->dest.kind == OPERAND_REGISTER &&
		    insn->source.kind == OPERAND_NUMBER && insn->dest.size >= sizeof(s32) &&
		    is_error((s32)insn->source.number) && (s32)insn->source.number != -1)
			return true;
	}
	return false;
}

bool cfg_is_slot(const struct cfg *cfg, const struct operand *operand)
{
	return operand->kind == OPERAND_MEMORY && operand->index == NO_REGISTER &&
	       (operand->reg == REG_STACK || (operand->reg == REG_FRAME && cfg->has_frame_pointer));
}

bool cfg_is_private(const struct cfg *cfg, const struct operand *operand)
{
	return cfg->entry && cfg_is_slot(cfg, operand) &&
	       operand->number <
		       (operand->reg == REG_STACK ? cfg->lowest_from_rsp : cfg->lowest_from_rbp);
}
