// SPDX-License-Identifier: GPL-2.0
#include "symbols/location.h"
#include "symbols/mappings.h"

#define MAX_LOCATIONS 16384
#define MAX_INSNS     65536

static void srcline_free(struct srcline *srcline)
{
	vector_for_each(frame, srcline) {
		free(frame->function);
		free(frame->line);
	}
	free(srcline->at);
}

void location_release(void *held)
{
	struct location *loc = held;

	if (!loc || --loc->users)
		return;
	free(loc->label);
	free(loc->module);
	srcline_free(&loc->srcline);
	free(loc);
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
static struct location *add_location(struct locations *locs, const struct location *draft)
{
	struct location *loc = xmemdup(draft, sizeof(*loc));

	loc->id = ++locs->last_id;
	loc->users = 1;
	loc->is_named = loc->label;
	if (!loc->label)
		loc->label = loc->addr == HIDDEN_ADDRESS ? xstrdup("(user space)") :
							   xprintf("0x%llx", loc->addr);
	make_plain(&loc->label);
	make_plain(&loc->module);
	vector_for_each(frame, &loc->srcline) {
		make_plain(&frame->function);
		make_plain(&frame->line);
	}
	location_release(table_put(&locs->cache, key_of(loc->addr, loc->pid), loc));
	return loc;
}

static struct location *add_kernel_location(struct locations *locs, struct location *draft)
{
	struct kernel *kernel = locs->kernel;
	const struct symbol *symbol = symtab_find(&kernel->symtab, draft->addr);

	if (symbol) {
		const char *name = symbol_name(&kernel->symtab, symbol);
		const char *module = symbol_module(&kernel->symtab, symbol);
		struct debuginfo *debuginfo =
			draft->srcline.len ? NULL : debuginfo_of(kernel, symbol);

		draft->label = xprintf("%s+0x%llx", name, draft->addr - symbol->addr);
		draft->module = strcmp(module, CORE_IMAGE) == 0 ? NULL : xstrdup(module);
		draft->function = symbol->addr;
		draft->role = name_role(name);
		if (debuginfo)
			debuginfo_srcline(debuginfo, draft->addr, &draft->srcline);
	}
	return add_location(locs, draft);
}

struct location *locations_get(struct locations *locs, u64 addr)
{
	struct location *loc = table_get(&locs->cache, key_of(addr, 0));

	return loc ? loc : add_kernel_location(locs, &(struct location){ .addr = addr });
}

static struct location *get_user_location(struct locations *locs, u64 addr, const struct hit *hit)
{
	u32 pid = hit->head.pid;
	struct location *loc = table_get(&locs->cache, key_of(addr, pid));
	struct location draft = { .addr = addr, .pid = pid };
	const struct mapping *mapping = NULL;

	if (locs->mappings)
		mapping = mappings_find(locs->mappings, pid, addr, hit->head.time_ns);
	draft.mapping = mapping ? mapping->id : 0;
	if (loc && loc->addr == addr && loc->pid == pid && loc->mapping == draft.mapping)
		return loc;
	if (mapping) {
		draft.label = mapping_label(locs->mappings, mapping, pid, addr);
		draft.module = xstrdup(basename(mapping->path));
	}
	return add_location(locs, &draft);
}

struct location *locations_in_hit(struct locations *locs, const struct hit *hit, u64 addr)
{
	return is_kernel_address(addr) ? locations_get(locs, addr) :
					 get_user_location(locs, addr, hit);
}

struct location *locations_stack_call(struct locations *locs, const struct hit *hit, size_t frame)
{
	return locations_in_hit(locs, hit, hit->stack[frame] - (frame > 0));
}

struct location *locations_end_line(struct locations *locs, const struct hit *hit)
{
	return locations_in_hit(locs, hit, hit_address(hit) - site_is_watch(hit->site));
}

void locations_learn(struct locations *locs, u64 addr, u32 pid, const char *label,
		     const char *module, struct srcline *srcline)
{
	struct location draft = { .addr = addr, .srcline = *srcline };

	if (is_kernel_address(addr)) {
		add_kernel_location(locs, &draft);
		return;
	}
	draft.pid = pid;
	draft.label = *label ? xstrdup(label) : NULL;
	draft.module = *module ? xstrdup(module) : NULL;
	add_location(locs, &draft);
}

bool locations_are_many(const struct locations *locs)
{
	return locs->cache.len > MAX_LOCATIONS || locs->kernel->insns.len > MAX_INSNS;
}

void locations_forget(struct locations *locs)
{
	table_clear(&locs->cache, location_release);
}

struct branch location_branch(struct locations *locs, struct location *loc)
{
	if (!loc->has_branch)
		loc->branch = branch_at(locs->kernel, loc->addr);
	loc->has_branch = true;
	return loc->branch;
}

void buf_srcline(struct buf *buf, const struct location *loc)
{
	for (size_t i = 0; i < loc->srcline.len; i++) {
		const struct frame *frame = &loc->srcline.at[i];

		buf_printf(buf, "%s%s", i ? ", from " : "", frame->line);
		if (frame->function)
			buf_printf(buf, " in %s", frame->function);
	}
}
