// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/string.h>

#include "base/ksym.h"

/* No exported function gives a symbol's extent, but this one prints "name+0x1c/0x80 [module]". */
bool symbol_find(struct symbol *symbol, unsigned long addr)
{
	char *rest = symbol->name, *module;
	unsigned long offset;

	sprint_symbol(symbol->name, addr);
	strsep(&rest, "+");
	if (!rest || sscanf(rest, "%lx/%lx", &offset, &symbol->text.size) != 2)
		return false;
	symbol->text.start = addr - offset;
	strsep(&rest, "[");
	symbol->module = module = strsep(&rest, "]");
	symbol->is_generated = addr >= MODULES_VADDR && (!module || !strcmp(module, "bpf") ||
							 strstarts(module, "__builtin__"));
	return true;
}

struct extent function_at(const void *addr)
{
	struct symbol symbol;

	return symbol_find(&symbol, (unsigned long)addr) ? symbol.text : (struct extent){};
}

bool symbol_has_word(const struct symbol *symbol, const char *const *words)
{
	while (*words && !strstr(symbol->name, *words))
		words++;
	return *words;
}
