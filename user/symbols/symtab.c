// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "arch/x86/abi.h"
#include "base/table.h"
#include "symbols/symtab.h"

#define CHUNK_SIZE 65536
#define IS_DATA	   0 /* the rank of a symbol that only marks where a function ends */
#define IS_MARKER  1 /* such as __sched_text_start */

bool is_generated_module(const char *name)
{
	return starts_with(name, "__builtin__") || strcmp(name, "bpf") == 0;
}

bool is_entry_name(const char *name)
{
	enum role role = name_role(name);

	return role != ROLE_COLD && role != ROLE_PADDING;
}

size_t name_stem(const char *name)
{
	return strcspn(name, ".");
}

static size_t hot_len(const char *name)
{
	const char *cold = strstr(name, ".cold");

	return cold ? (size_t)(cold - name) : strlen(name);
}

bool same_function(const char *a, const char *b)
{
	size_t len = hot_len(a);

	return len == hot_len(b) && strncmp(a, b, len) == 0;
}

u64 function_hash(const char *name)
{
	return hash_bytes(name, hot_len(name));
}

static u32 add_string(struct symtab *symtab, const char *text)
{
	u32 offset = symtab->strings.len;

	buf_add(&symtab->strings, text, strlen(text) + 1);
	return offset;
}

/* Favours the name that a person would use: sys_read over SyS_read, memcpy over __memcpy. */
static u8 rank_alias(const char *name, char type)
{
	size_t underscores = strspn(name, "_");

	if (underscores && (ends_with(name, "text") || strstr(name, "_text_") ||
			    ends_with(name, "_thunk_start") || ends_with(name, "_thunk_end")))
		return IS_MARKER;
	if (strstr(name, "SyS_") || starts_with(name, "__ia32_") || starts_with(name, "__pi_") ||
	    name_role(name) == ROLE_PADDING)
		return IS_MARKER + 1;
	return 16 + (type == 'T' ? 8 : 0) - MIN(underscores, 4);
}

struct loader {
	struct symtab *symtab;
	u32 module;
	struct table modules; /* those that have come so far */
	bool module_is_back;  /* after another's symbols */
	u64 text_end;
};

static void enter_module(struct loader *loader, const char *module)
{
	if (strcmp(module, loader->symtab->strings.data + loader->module) == 0)
		return;
	loader->module = add_string(loader->symtab, module);
	loader->module_is_back = !table_mark(&loader->modules, hash_string(module));
}

/* "ffffffffc0a01000 t name\t[module]" */
static void add_line(struct loader *loader, char *line)
{
	struct symtab *symtab = loader->symtab;
	struct symbol *symbol;
	char type, *name, *module, bpf[] = "[bpf]";
	u64 addr = 0;
	bool is_text;

	for (; *line > ' '; line++)
		addr = addr << 4 | ((*line & 0xf) + (*line > '9' ? 9 : 0));
	if (*line != ' ' || !line[1] || line[2] != ' ')
		return;
	type = line[1];
	is_text = (type | 0x20) == 't' || (type | 0x20) == 'w';
	name = line + 3;
	for (line = name; (u8)*line > ' '; line++)
		;
	module = *line ? strchr(line, '[') : NULL;
	if (!module && !is_text && !symtab->wants_variables)
		return;
	*line = '\0';

	if (!module && loader->text_end && addr > loader->text_end &&
	    starts_with(name, "bpf_prog_"))
		module = bpf; /* which old kernels leave out */
	if (module) {
		*strchrnul(++module, ']') = '\0';
		enter_module(loader, module);
		/* ftrace adds freed init functions, whose memory may be another module's by now. */
		if (loader->module_is_back && type == 'T')
			return;
	} else if (line - name == strlen("_stext")) {
		if (strcmp(name, "_stext") == 0)
			symtab->text_start = addr;
		if (strcmp(name, "_etext") == 0)
			loader->text_end = addr;
	}
	/* A kernel with code in its data section gives all that is there the type of a function. */
	if (symtab->wants_variables &&
	    (!is_text || (!module && loader->text_end && addr > loader->text_end)))
		*vector_add(&symtab->variables) =
			(struct symbol){ addr, 0, add_string(symtab, name),
					 module ? loader->module : 0 };
	if (!module && !is_text)
		return;
	symbol = vector_add(&symtab->symbols);
	symbol->addr = addr;
	symbol->module = module ? loader->module : 0;
	if (is_text) {
		symbol->name = symtab->strings.len;
		buf_add(&symtab->strings, name, line + 1 - name);
		symbol->rank = IS_MARKER;
		symbol->size = (u8)type; /* until finish() */
	}
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return x->addr != y->addr ? COMPARE(x->addr, y->addr) : COMPARE(x->name, y->name);
}

/* Sorts from the first symbol that is out of place, which leaves the kernel's own alone. */
static void sort_symbols(struct symtab *symtab)
{
	struct symbol *at = symtab->symbols.at;
	size_t len = symtab->symbols.len, sorted = 1;
	u64 lowest = ~0ULL;

	while (sorted < len && at[sorted - 1].addr <= at[sorted].addr)
		sorted++;
	if (sorted >= len)
		return;
	for (size_t i = sorted; i < len; i++)
		lowest = MIN(lowest, at[i].addr);
	while (sorted && at[sorted - 1].addr > lowest)
		sorted--;
	sort(at + sorted, len - sorted, sizeof(*at), by_address);
}

/* kallsyms has no sizes, and generated code may lie unnamed between its symbols. */
static u64 function_end(const struct loader *loader, const struct symbol *symbol,
			const struct symbol *next)
{
	const char *module = symbol_module(loader->symtab, symbol);
	u64 end = next ? next->addr : ~0ULL, page_end = (symbol->addr | (PAGE - 1)) + 1;

	if (!symbol->module) /* what follows _etext was freed after boot */
		return MAX(symbol->addr, MIN(end, loader->text_end));
	if (is_generated_module(module))
		return MIN(end, page_end);
	if (next && next->module == symbol->module && next->rank != IS_DATA)
		return end;
	/* A module's last function: the next page is either still its text, or a guard. */
	return MIN(end, page_end + PAGE);
}

static void finish(struct loader *loader)
{
	struct symtab *symtab = loader->symtab;
	struct symbol *at = symtab->symbols.at;
	size_t len = symtab->symbols.len, kept = 0, next = 0;

	sort_symbols(symtab);
	symtab->hidden = !len || !at[len - 1].addr;
	for (size_t i = 0; i < len; i++) {
		struct symbol symbol = at[i];
		bool has_alias = i < next;

		while (next < len && at[next].addr <= symbol.addr)
			next++;
		if (symbol.rank == IS_DATA)
			continue;
		if (has_alias || next > i + 1)
			symbol.rank = rank_alias(symbol_name(symtab, &symbol), (char)symbol.size);
		symbol.size = 0;
		if (!symtab->hidden)
			symbol.size =
				MIN(function_end(loader, &symbol, next < len ? &at[next] : NULL) -
					    symbol.addr,
				    ~0U);
		at[kept++] = symbol;
	}
	symtab->symbols.len = kept;
}

bool symtab_load(struct symtab *symtab, const char *path)
{
	struct loader loader = { .symtab = symtab };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_FREE struct buf text = { 0 };
	ssize_t got;

	if (fd < 0)
		return false;
	add_string(symtab, CORE_IMAGE);
	while ((got = read(fd, buf_room(&text, CHUNK_SIZE), CHUNK_SIZE)) > 0) {
		char *line = text.data, *end = text.data + text.len + got, *newline;

		for (; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
			*newline = '\0';
			add_line(&loader, line);
		}
		text.len = end - line;
		memmove(text.data, line, text.len);
	}
	add_line(&loader, buf_string(&text));
	close(fd);
	table_drop(&loader.modules);
	finish(&loader);
	return got == 0;
}

const struct symbol *symtab_find(const struct symtab *symtab, u64 addr)
{
	const struct symbol *at = symtab->symbols.at, *best;
	size_t i = vector_count_below(&symtab->symbols, addr + 1);

	if (!i-- || addr - at[i].addr >= at[i].size)
		return NULL;
	for (best = &at[i]; i-- && at[i].addr == best->addr;)
		if (at[i].rank >= best->rank)
			best = &at[i];
	return best;
}

void symtab_insert(struct symtab *symtab, u64 addr, u32 size, const char *name, const char *module)
{
	size_t first = vector_count_below(&symtab->symbols, addr + 1), end,
	       len = symtab->symbols.len;
	struct symbol *at;

	if (!size || addr + size < addr)
		return;
	end = vector_count_below(&symtab->symbols, addr + size);
	if (symtab_find(symtab, addr))
		first--;
	(void)vector_add(&symtab->symbols);
	at = symtab->symbols.at;
	memmove(at + first + 1, at + end, (len - end) * sizeof(*at));
	symtab->symbols.len = first + 1 + len - end;
	at[first] = (struct symbol){ .addr = addr, .size = size };
	at[first].name = add_string(symtab, name);
	at[first].module = add_string(symtab, module);
}

void symtab_free(struct symtab *symtab)
{
	free(symtab->symbols.at);
	free(symtab->variables.at);
	buf_free(&symtab->strings);
	memset(symtab, 0, sizeof(*symtab));
}
