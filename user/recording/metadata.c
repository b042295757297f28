// SPDX-License-Identifier: GPL-2.0
#include "analysis/cfg.h"
#include "analysis/explain.h"
#include "analysis/walk.h"
#include "recording/format.h"
#include "recording/metadata.h"

#define MAX_REMEMBERED 65536

static void add_image(struct metadata *meta, const char *name)
{
	struct kernel *kernel = meta->locs->kernel;
	struct image *image = kernel_image(kernel, name);
	struct buf *buf = meta->buf;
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

static void add_symbol(struct metadata *meta, const struct symbol *symbol)
{
	const struct symtab *symtab = &meta->locs->kernel->symtab;
	struct buf *buf = meta->buf;
	size_t start;

	add_image(meta, symbol_module(symtab, symbol));
	start = record_open(buf, RECORD_SYMBOL);
	put_u64(buf, symbol->addr);
	put_u32(buf, symbol->size);
	put_string(buf, symbol_name(symtab, symbol));
	put_string(buf, symbol_module(symtab, symbol));
	record_close(buf, start);
}

static void add_code(struct metadata *meta, const struct symbol *symbol)
{
	u64 first = symbol->addr - symbol->addr % CODE_BLOCK;
	u64 end = symbol->addr + MIN(symbol->size, MAX_FUNCTION);

	for (u64 addr = first; addr - first < end - first; addr += CODE_BLOCK) {
		const u8 *block = code_block(&meta->locs->kernel->code, addr);

		if (block && table_mark(&meta->blocks, addr)) {
			size_t start = record_open(meta->buf, RECORD_CODE);

			put_u64(meta->buf, addr);
			buf_add(meta->buf, block, CODE_BLOCK);
			record_close(meta->buf, start);
		}
	}
}

static void add_part(struct metadata *meta, u64 addr)
{
	const struct symbol *symbol = symtab_find(&meta->locs->kernel->symtab, addr);

	if (symbol && table_mark(&meta->symbols, symbol->addr)) {
		add_symbol(meta, symbol);
		add_code(meta, symbol);
	}
}

/* With its other parts, since the search for a deciding branch goes where no hit has been. */
static void add_function(struct metadata *meta, const struct symbol *function)
{
	const struct symtab *symtab = &meta->locs->kernel->symtab;
	const char *name = symbol_name(symtab, function);
	bool is_cold;
	u64 hash;

	if (table_get(&meta->symbols, function->addr))
		return;
	add_part(meta, function->addr);
	if (kernel_role(meta->locs->kernel, function->addr - 1) ==
	    ROLE_PADDING) /* calls may go there */
		add_part(meta, function->addr - 1);
	hash = function_hash(name);
	vector_for_each(part, &meta->cold_parts)
		if (part->hash == hash)
			add_part(meta, part->addr);
	/* Slow, but few hits come to a cold part before they come to its function. */
	is_cold = name_role(name) == ROLE_COLD;
	for (size_t i = 0; is_cold && i < symtab->symbols.len; i++)
		if (same_function(name, symbol_name(symtab, &symtab->symbols.at[i])))
			add_part(meta, symtab->symbols.at[i].addr);
}

/* For a set that only saves work, and so may forget. Returns whether @key is new. */
static bool mark_lately(struct table *set, u64 key)
{
	if (set->len == MAX_REMEMBERED)
		table_drop(set);
	return table_mark(set, key);
}

static void add_location(struct metadata *meta, const struct location *loc)
{
	const struct symbol *function;
	struct buf *buf = meta->buf;
	size_t start;

	if (!mark_lately(&meta->location_ids, loc->id))
		return;
	function = symtab_find(&meta->locs->kernel->symtab, loc->addr);
	if (function)
		add_function(meta, function);
	if (is_kernel_address(loc->addr) && !loc->srcline.len)
		return;
	start = record_open(buf, RECORD_PLACE);
	put_u64(buf, loc->addr);
	put_u32(buf, loc->pid);
	put_string(buf, loc->is_named && !function ? loc->label : NULL);
	put_string(buf, function ? NULL : loc->module);
	put_u32(buf, loc->srcline.len);
	vector_for_each(frame, &loc->srcline) {
		put_string(buf, frame->line);
		put_string(buf, frame->function);
	}
	record_close(buf, start);
}

/* The functions that a run passes through, between those of its ends. */
static void add_run(struct metadata *meta, const struct location *start, const struct location *end)
{
	const struct symbol *symbol;

	if (start->function == end->function || end->addr - start->addr > MAX_CROSSING_RUN)
		return;
	for (u64 addr = start->addr;
	     addr < end->function && (symbol = symtab_find(&meta->locs->kernel->symtab, addr));
	     addr = symbol->addr + symbol->size)
		add_function(meta, symbol);
}

/* A summary names checks that fell through, and callees to probe next. No entry has those. */
static void add_deciding_location(struct metadata *meta, const struct hit *hit)
{
	AUTO_FREE struct path path = path_of(hit, meta->locs);
	struct decision decision;

	path_cut_at_entry(&path, hit);
	if (!mark_lately(&meta->paths, hash_mix(path_hash(&path), hit->head.retval)))
		return;
	decision = decide(meta->locs, meta->trace, hit->site, hit_result(hit).error, &path);
	if (decision.check.at)
		add_location(meta, decision.check.at);
	for (size_t i = 0; i < MAX_LEADS && decision.leads[i]; i++)
		add_location(meta, decision.leads[i]);
}

static void add_names(struct metadata *meta, const struct hit *hit)
{
	struct locations *locs = meta->locs;
	struct location *run_end = locations_in_hit(locs, hit, hit_address(hit));

	if (!site_is_code(hit->site)) {
		add_location(meta, run_end);
		add_location(meta, locations_end_line(locs, hit));
	}
	/* A failure shows none of its thousands of branches, and a source line is slow to find. */
	for (size_t i = 0; !meta->trace->is_about_failures && i < hit->nr_branches; i++) {
		struct location *from = locations_in_hit(locs, hit, hit_branch(hit, i).from);
		struct location *to = locations_in_hit(locs, hit, hit_branch(hit, i).to);

		add_location(meta, from);
		add_location(meta, to);
		if (to->role == ROLE_PADDING)
			add_location(meta, locations_get(locs, kernel_past_padding(locs->kernel,
										   to->addr)));
		add_run(meta, to, run_end);
		run_end = from;
	}
	for (size_t i = 0; i < hit->head.nr_stack; i++) {
		add_location(meta, locations_in_hit(locs, hit, hit->stack[i]));
		add_location(meta, locations_stack_call(locs, hit, i));
	}
	if (hit_result(hit).error && !hit_is_stepped(hit))
		add_deciding_location(meta, hit);
}

static void add_stepped_call(struct metadata *meta, const struct hit *hit)
{
	const struct explanation *explanation = hit->explanation;
	const struct symbol *function;

	/* A function that was skipped whole is only the target of a branch. */
	vector_for_each(it, &hit->replay->walk) {
		u64 addr = it->insn->branch.flow == FLOW_NEXT ? it->insn->symbol : it->next;

		if (!table_get(&meta->symbols, addr) &&
		    (function = symtab_find(&meta->locs->kernel->symtab, addr)))
			add_function(meta, function);
	}
	add_location(meta, locations_get(meta->locs, hit->site->addr));
	if (!explanation)
		return;
	vector_for_each(test, &explanation->tests)
		add_location(meta, locations_get(meta->locs, test->addr));
	vector_for_each(call, &explanation->chain)
		add_location(meta, locations_get(meta->locs, *call));
	if (explanation->lead)
		add_location(meta, locations_get(meta->locs, explanation->lead));
}

/* Of all that add_names() looks at. */
static u64 history_hash(const struct hit *hit)
{
	u64 hash = hash_mix(hash_mix(hit_address(hit), hit->head.site), hit_result(hit).error);

	for (size_t i = 0; i < hit->nr_branches; i++) {
		u64 ends[2];

		memcpy(ends, hit->branches + i * sizeof(struct lbrcap_branch), sizeof(ends));
		hash = hash_mix(hash,
				ends[0] ^ ends[1] << 32); /* the kernel's text is within 4 GiB */
	}
	for (size_t i = 0; i < hit->head.nr_stack; i++)
		hash = hash_mix(hash, hit->stack[i]);
	return hash;
}

void metadata_add_hit(struct metadata *meta, const struct hit *hit)
{
	const struct kernel *kernel = meta->locs->kernel;

	if (hit_is_stepped(hit))
		add_stepped_call(meta, hit);
	/* A user address means something else after each mmap() or exec. */
	if (meta->locs->mappings || mark_lately(&meta->histories, history_hash(hit)))
		add_names(meta, hit);
	while (meta->nr_plain_callees < kernel->plain_callees.len) {
		const struct symbol *callee = symtab_find(
			&kernel->symtab, kernel->plain_callees.at[meta->nr_plain_callees++]);

		if (callee)
			add_function(meta, callee);
	}
}

static void add_site_symbol(struct metadata *meta, const struct site *site)
{
	const struct symbol *symbol = symtab_find(&meta->locs->kernel->symtab, site->addr);

	if (symbol)
		add_symbol(meta, symbol);
}

void metadata_add_core(struct metadata *meta)
{
	add_image(meta, CORE_IMAGE);
}

void metadata_begin(struct metadata *meta)
{
	const struct symtab *symtab = &meta->locs->kernel->symtab;

	vector_for_each(symbol, &symtab->symbols) {
		const char *name = symbol_name(symtab, symbol);
		enum role role = name_role(name);

		if (role == ROLE_COLD)
			*vector_add(&meta->cold_parts) =
				(struct cold_part){ function_hash(name), symbol->addr };
		/* Code is understood by what it jumps to, also where no hit has gone that way. */
		if (role >= ROLE_INDIRECT_THUNK && symtab_find(symtab, symbol->addr) == symbol)
			add_symbol(meta, symbol);
	}
	vector_for_each(site, &meta->trace->sites)
		if (meta->trace->is_about_failures) /* of hundreds of sites, few will have a hit */
			add_site_symbol(meta, site);
		else if (site_is_code(site))
			add_location(meta, locations_get(meta->locs, site->addr));
}

void metadata_forget(struct metadata *meta)
{
	const struct kernel *kernel = meta->locs->kernel;

	for (size_t i = 1; i < kernel->images.len; i++)
		kernel->images.at[i]->is_recorded = false;
	table_drop(&meta->symbols);
	table_drop(&meta->blocks);
	table_drop(&meta->location_ids);
	table_drop(&meta->histories);
	table_drop(&meta->paths);
	free(meta->cold_parts.at);
	*meta = (struct metadata){ meta->trace, meta->locs, meta->buf };
}
