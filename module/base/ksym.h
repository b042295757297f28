/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's symbols, by address. A look-up takes no lock. */
#ifndef LBRCAP_BASE_KSYM_H
#define LBRCAP_BASE_KSYM_H

#include <linux/kallsyms.h>

#include "base/extent.h"

struct symbol {
	struct extent text;
	const char *module; /* NULL for vmlinux */
	bool is_generated;  /* by ftrace, kprobes or BPF, which free it without notice */
	char name[KSYM_SYMBOL_LEN];
};

bool symbol_find(struct symbol *symbol, unsigned long addr);
/* Empty if there is none. */
struct extent function_at(const void *addr);

/* Whether the symbol's name contains one of the words that follow. */
#define symbol_has_any(symbol, ...) \
	symbol_has_word(symbol, (const char *const[]){ __VA_ARGS__, NULL })
bool symbol_has_word(const struct symbol *symbol, const char *const *words);

#endif
