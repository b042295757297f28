// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <strings.h>

#include "arch/x86/abi.h"
#include "base/say.h"
#include "sites/watch.h"

#define MAX_SIZE 8

/* Ends @text at its last @separator, and returns what followed that; or NULL. */
static char *split_off(char *text, char separator)
{
	char *rest = strrchr(text, separator);

	if (rest)
		*rest++ = '\0';
	return rest;
}

static const char *parse_place(struct watch_spec *spec, char *text)
{
	const char *offset = split_off(text, '+'), *name = split_off(text, ':');
	u64 addr = 0;

	if (offset && !parse_number(offset, &spec->offset))
		return "the offset isn't a number, such as 0x1c";
	if (name) {
		spec->module = xstrdup(text);
		for (char *dash; (dash = strchr(spec->module, '-'));)
			*dash = '_';
	}
	name = name ?: text + (*text == '&');
	/* The kernel prints an address without its 0x. */
	if (strlen(name) == 16 && consists_of(name, DIGITS "abcdefABCDEF"))
		addr = strtoull(name, NULL, 16);
	else if (isdigit((u8)*name) && !parse_number(name, &addr))
		return "that is no 64-bit address";
	else if (!isdigit((u8)*name))
		spec->name = xstrdup(name);
	spec->offset += addr;
	return *name && !strpbrk(name, "*?[ ") ? NULL : "give one variable's name, or an address";
}

const char *watch_parse(struct watch_spec *spec, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *mode = strrchr(copy, ':');
	const char *size;

	*spec = (struct watch_spec){ text };
	if (mode && strcasecmp(mode, ":r") == 0)
		return "the CPU can't watch reads alone: use :rw";
	spec->has_reads = mode && strcasecmp(mode, ":rw") == 0;
	if (spec->has_reads || (mode && strcasecmp(mode, ":w") == 0))
		*mode = '\0';
	size = split_off(copy, '/');
	if (size && (!parse_number(size, &spec->size) || !spec->size || spec->size > MAX_SIZE ||
		     spec->size & (spec->size - 1)))
		return "the CPU watches 1, 2, 4 or 8 bytes";
	return parse_place(spec, copy);
}

static const struct symbol *find_variable(const struct symtab *symtab,
					  const struct watch_spec *spec)
{
	const struct symbol *found = NULL;

	vector_for_each(it, &symtab->variables) {
		if (!symbol_is_named(symtab, it, spec->name) ||
		    (spec->module && strcmp(spec->module, symbol_module(symtab, it)) != 0))
			continue;
		if (found)
			die("%s is ambiguous: several variables are named %s\n"
			    "  give module:name, or an address from /proc/kallsyms",
			    spec->text, spec->name);
		found = it;
	}
	if (!found)
		die("no variable '%s' in %s\n"
		    "  load its module first; a kernel without CONFIG_KALLSYMS_ALL needs the address",
		    spec->name, spec->module ?: "this kernel");
	if (!is_kernel_address(found->addr))
		die("%s is a per-CPU variable, and a watch on one may not be safe\n"
		    "  probe a function that writes it",
		    spec->name);
	return found;
}

/* kallsyms has no sizes, so this counts any padding too. */
static u64 distance_to_next(const struct symtab *symtab, u64 addr)
{
	u64 distance = ~0ULL;

	vector_for_each(it, &symtab->variables)
		if (it->addr > addr)
			distance = MIN(distance, it->addr - addr);
	return distance;
}

struct site watch_site(const struct symtab *symtab, const struct watch_spec *spec)
{
	const struct symbol *variable = spec->name ? find_variable(symtab, spec) : NULL;
	struct site site = { spec->offset + (variable ? variable->addr : 0), plain_copy(spec->text),
			     spec->has_reads ? AT_ACCESS : AT_WRITE,
			     .watch_size = spec->size ?: MAX_SIZE };
	u64 room = distance_to_next(symtab, site.addr);

	if (variable && spec->offset >= distance_to_next(symtab, variable->addr))
		die("%s is past the end of %s, which has at most %llu bytes", spec->text,
		    spec->name, distance_to_next(symtab, variable->addr));
	if (!is_kernel_address(site.addr))
		die("%s is no kernel address\n  a pointer that the kernel prints with %%p is hashed; --args shows true ones",
		    spec->text);
	while (!spec->size && (site.addr % site.watch_size || site.watch_size > room))
		site.watch_size /= 2;
	if (site.addr % site.watch_size)
		die("%s is at %#llx, and a watch of %u bytes has to begin at a multiple of that\n"
		    "  watch fewer bytes",
		    spec->text, site.addr, site.watch_size);
	return site;
}
