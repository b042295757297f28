// SPDX-License-Identifier: GPL-2.0
#include "symbols/location.h"
#include "symbols/mappings.h"

#define MAX_PLACES 16384
#define MAX_INSNS  65536

static void source_free(struct source *source)
{
	vector_for_each(frame, source) {
		free(frame->function);
		free(frame->line);
	}
	free(source->at);
}

void place_release(void *held)
{
	struct place *place = held;

	if (!place || --place->users)
		return;
	free(place->label);
	free(place->module);
	source_free(&place->source);
	free(place);
}

static u64 key_of(u64 addr, u32 pid)
{
	return is_kernel_address(addr) ? addr : hash_mix(hash_mix(0, pid), addr) >> 1;
}

static void make_plain(char **text)
{
	char *plain = plain_copy(*text);

	free(*text);
	*text = plain;
}

/* Copies @draft into the cache. */
static struct place *add_place(struct places *places, const struct place *draft)
{
	struct place *place = xmemdup(draft, sizeof(*place));

	place->id = ++places->last_id;
	place->users = 1;
	place->is_named = place->label;
	if (!place->label)
		place->label = place->addr == HIDDEN_ADDRESS ? xstrdup("(user space)") :
							       xprintf("0x%llx", place->addr);
	make_plain(&place->label);
	make_plain(&place->module);
	vector_for_each(frame, &place->source) {
		make_plain(&frame->function);
		make_plain(&frame->line);
	}
	place_release(table_put(&places->cache, key_of(place->addr, place->pid), place));
	return place;
}

static struct place *add_kernel_place(struct places *places, struct place *draft)
{
	struct kernel *kernel = places->kernel;
	const struct symbol *symbol = symtab_find(&kernel->symtab, draft->addr);

	if (symbol) {
		const char *name = symbol_name(&kernel->symtab, symbol);
		const char *module = symbol_module(&kernel->symtab, symbol);
		struct debuginfo *debuginfo = NULL;

		draft->label = xprintf("%s+0x%llx", name, draft->addr - symbol->addr);
		draft->module = strcmp(module, CORE_IMAGE) == 0 ? NULL : xstrdup(module);
		draft->function = symbol->addr;
		draft->role = name_role(name);
		if (!draft->source.len)
			debuginfo = debuginfo_get(kernel, kernel_image(kernel, module), true);
		if (debuginfo)
			debuginfo_source(debuginfo, draft->addr, &draft->source);
	}
	return add_place(places, draft);
}

struct place *places_get(struct places *places, u64 addr)
{
	struct place *place = table_get(&places->cache, key_of(addr, 0));

	return place ? place : add_kernel_place(places, &(struct place){ .addr = addr });
}

static struct place *get_user_place(struct places *places, u64 addr, const struct hit *hit)
{
	u32 pid = hit->head.pid;
	struct place *place = table_get(&places->cache, key_of(addr, pid));
	struct place draft = { .addr = addr, .pid = pid };
	const struct mapping *mapping = NULL;

	if (places->mappings)
		mapping = mappings_find(places->mappings, pid, addr, hit->head.time_ns);
	draft.mapping = mapping ? mapping->id : 0;
	if (place && place->addr == addr && place->pid == pid && place->mapping == draft.mapping)
		return place;
	if (mapping) {
		draft.label = mapping_label(places->mappings, mapping, pid, addr);
		draft.module = xstrdup(base_name(mapping->path));
	}
	return add_place(places, &draft);
}

struct place *places_in_hit(struct places *places, const struct hit *hit, u64 addr)
{
	return is_kernel_address(addr) ? places_get(places, addr) :
					 get_user_place(places, addr, hit);
}

struct place *places_stack_call(struct places *places, const struct hit *hit, size_t frame)
{
	return places_in_hit(places, hit, hit->stack[frame] - (frame > 0));
}

void places_learn(struct places *places, u64 addr, u32 pid, const char *label, const char *module,
		  struct source *source)
{
	struct place draft = { .addr = addr, .source = *source };

	if (is_kernel_address(addr)) {
		add_kernel_place(places, &draft);
		return;
	}
	draft.pid = pid;
	draft.label = *label ? xstrdup(label) : NULL;
	draft.module = *module ? xstrdup(module) : NULL;
	add_place(places, &draft);
}

bool places_are_many(const struct places *places)
{
	return places->cache.len > MAX_PLACES || places->kernel->insns.len > MAX_INSNS;
}

void places_forget(struct places *places)
{
	table_clear(&places->cache, place_release);
}

struct branch place_branch(struct places *places, struct place *place)
{
	if (!place->has_branch)
		place->branch = branch_at(places->kernel, place->addr);
	place->has_branch = true;
	return place->branch;
}

void buf_source(struct buf *buf, const struct place *place)
{
	for (size_t i = 0; i < place->source.len; i++) {
		const struct frame *frame = &place->source.at[i];

		buf_printf(buf, "%s%s", i ? ", from " : "", frame->line);
		if (frame->function)
			buf_printf(buf, " in %s", frame->function);
	}
}
