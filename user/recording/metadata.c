// SPDX-License-Identifier: GPL-2.0
#include "analysis/cfg.h"
#include "analysis/decide_value.h"
#include "analysis/walk.h"
#include "recording/format.h"
#include "recording/metadata.h"

#define MAX_REMEMBERED 65536

static void add_image(struct legend *legend, const char *name)
{
	struct kernel *kernel = legend->places->kernel;
	struct image *image = kernel_image(kernel, name);
	struct buf *buf = legend->buf;
	size_t start;

	if (!image || image->is_recorded)
		return;
	image->is_recorded = true;
	image_describe(kernel, image);
	start = record_open(buf, RECORD_IMAGE);
	put_string(buf, name);
	put_u64(buf, image->base);
	put_u32(buf, image->build_id_size);
	buf_add(buf, image->build_id, image->build_id_size);
	put_u32(buf, image->sections.len);
	vector_for_each(section, &image->sections) {
		put_string(buf, section->name);
		put_u64(buf, section->addr);
	}
	record_close(buf, start);
}

static void add_symbol(struct legend *legend, const struct symbol *symbol)
{
	const struct symtab *symtab = &legend->places->kernel->symtab;
	struct buf *buf = legend->buf;
	size_t start;

	add_image(legend, symbol_module(symtab, symbol));
	start = record_open(buf, RECORD_SYMBOL);
	put_u64(buf, symbol->addr);
	put_u32(buf, symbol->size);
	put_string(buf, symbol_name(symtab, symbol));
	put_string(buf, symbol_module(symtab, symbol));
	record_close(buf, start);
}

static void add_code(struct legend *legend, const struct symbol *symbol)
{
	u64 first = symbol->addr - symbol->addr % CODE_BLOCK;
	u64 end = symbol->addr + MIN(symbol->size, MAX_FUNCTION);

	for (u64 addr = first; addr - first < end - first; addr += CODE_BLOCK) {
		const u8 *block = code_block(&legend->places->kernel->code, addr);

		if (block && table_mark(&legend->blocks, addr)) {
			size_t start = record_open(legend->buf, RECORD_CODE);

			put_u64(legend->buf, addr);
			buf_add(legend->buf, block, CODE_BLOCK);
			record_close(legend->buf, start);
		}
	}
}

static void add_part(struct legend *legend, u64 addr)
{
	const struct symbol *symbol = symtab_find(&legend->places->kernel->symtab, addr);

	if (symbol && table_mark(&legend->symbols, symbol->addr)) {
		add_symbol(legend, symbol);
		add_code(legend, symbol);
	}
}

/* With its other parts, since the search for a deciding branch goes where no hit has been. */
static void add_function(struct legend *legend, const struct symbol *function)
{
	const struct symtab *symtab = &legend->places->kernel->symtab;
	const char *name = symbol_name(symtab, function);
	bool is_cold;
	u64 hash;

	if (table_get(&legend->symbols, function->addr))
		return;
	add_part(legend, function->addr);
	hash = function_hash(name);
	vector_for_each(part, &legend->cold_parts)
		if (part->hash == hash)
			add_part(legend, part->addr);
	/* Slow, but few hits come to a cold part before they come to its function. */
	is_cold = name_role(name) == ROLE_COLD;
	for (size_t i = 0; is_cold && i < symtab->symbols.len; i++)
		if (same_function(name, symbol_name(symtab, &symtab->symbols.at[i])))
			add_part(legend, symtab->symbols.at[i].addr);
}

/* For a set that only saves work, and so may forget. Returns whether @key is new. */
static bool mark_lately(struct table *set, u64 key)
{
	if (set->len == MAX_REMEMBERED)
		table_drop(set);
	return table_mark(set, key);
}

static void add_place(struct legend *legend, const struct place *place)
{
	const struct symbol *function;
	struct buf *buf = legend->buf;
	size_t start;

	if (!mark_lately(&legend->place_ids, place->id))
		return;
	function = symtab_find(&legend->places->kernel->symtab, place->addr);
	if (function)
		add_function(legend, function);
	if (is_kernel_address(place->addr) && !place->source.len)
		return;
	start = record_open(buf, RECORD_PLACE);
	put_u64(buf, place->addr);
	put_u32(buf, place->pid);
	put_string(buf, place->is_named && !function ? place->label : NULL);
	put_string(buf, function ? NULL : place->module);
	put_u32(buf, place->source.len);
	vector_for_each(frame, &place->source) {
		put_string(buf, frame->line);
		put_string(buf, frame->function);
	}
	record_close(buf, start);
}

/* The functions that a run passes through, between those of its ends. */
static void add_run(struct legend *legend, const struct place *start, const struct place *end)
{
	const struct symbol *symbol;

	if (start->function == end->function || end->addr - start->addr > MAX_CROSSING_RUN)
		return;
	for (u64 addr = start->addr;
	     addr < end->function && (symbol = symtab_find(&legend->places->kernel->symtab, addr));
	     addr = symbol->addr + symbol->size)
		add_function(legend, symbol);
}

/* A summary names checks that fell through, and callees to probe next. No entry has those. */
static void add_deciding_place(struct legend *legend, const struct hit *hit)
{
	AUTO_FREE struct path path = path_of(hit, legend->places);
	struct decision decision;

	path_cut_at_entry(&path, hit);
	if (!mark_lately(&legend->paths, hash_mix(path_hash(&path), hit->head.retval)))
		return;
	decision = decide(legend->places, legend->trace, hit->site, hit_result(hit).error, &path);
	if (decision.check.at)
		add_place(legend, decision.check.at);
	for (size_t i = 0; i < MAX_LEADS && decision.leads[i]; i++)
		add_place(legend, decision.leads[i]);
}

static void add_names(struct legend *legend, const struct hit *hit)
{
	struct places *places = legend->places;
	struct place *run_end = places_get(places, hit->site->addr);

	for (size_t i = 0; i < hit->nr_branches; i++) {
		struct place *from = places_in_hit(places, hit, hit_branch(hit, i).from);
		struct place *to = places_in_hit(places, hit, hit_branch(hit, i).to);

		add_place(legend, from);
		add_place(legend, to);
		add_run(legend, to, run_end);
		run_end = from;
	}
	for (size_t i = 0; i < hit->head.nr_stack; i++) {
		add_place(legend, places_in_hit(places, hit, hit->stack[i]));
		add_place(legend, places_stack_call(places, hit, i));
	}
	if (hit_result(hit).error)
		add_deciding_place(legend, hit);
}

/* Of all that add_names() looks at.   */
static u64 history_hash(const struct hit *hit)
{
	u64 hash = hash_mix(hash_mix(0, hit->head.site), hit_result(hit).error);

	for (size_t i = 0; i < hit->nr_branches; i++) {
		struct lbrcap_branch branch = hit_branch(hit, i);

		hash = hash_mix(hash_mix(hash, branch.from), branch.to);
	}
	for (size_t i = 0; i < hit->head.nr_stack; i++)
		hash = hash_mix(hash, hit->stack[i]);
	return hash;
}

void legend_add_hit(struct legend *legend, const struct hit *hit)
{
	/* A user address means something else after each mmap() or exec. */
	if (legend->places->mappings || mark_lately(&legend->histories, history_hash(hit)))
		add_names(legend, hit);
}

void legend_begin(struct legend *legend)
{
	const struct symtab *symtab = &legend->places->kernel->symtab;

	add_image(legend, CORE_IMAGE);
	vector_for_each(symbol, &symtab->symbols) {
		const char *name = symbol_name(symtab, symbol);
		enum role role = name_role(name);

		if (role == ROLE_COLD)
			*vector_add(&legend->cold_parts) =
				(struct cold_part){ function_hash(name), symbol->addr };
		/* Code is understood by what it jumps to, also where no hit has gone that way. */
		if (role >= ROLE_INDIRECT_THUNK && symtab_find(symtab, symbol->addr) == symbol)
			add_symbol(legend, symbol);
	}
	vector_for_each(site, &legend->trace->sites)
		add_place(legend, places_get(legend->places, site->addr));
}

void legend_forget(struct legend *legend)
{
	table_drop(&legend->symbols);
	table_drop(&legend->blocks);
	table_drop(&legend->place_ids);
	table_drop(&legend->histories);
	table_drop(&legend->paths);
	free(legend->cold_parts.at);
	*legend = (struct legend){ legend->trace, legend->places, legend->buf };
}
