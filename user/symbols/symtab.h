/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's functions by address: all of kallsyms, or those that a recording holds. */
#ifndef LBRCAP_SYMBOLS_SYMTAB_H
#define LBRCAP_SYMBOLS_SYMTAB_H

#include "base/buf.h"

#define CORE_IMAGE "vmlinux"

struct symbol {
	u64 addr;
	u32 size;   /* 0 for a label that names no code that can still run */
	u32 name;   /* offsets into the table's strings */
	u32 module; /* CORE_IMAGE for the kernel itself */
	u8 rank;    /* of the aliases at one address, the highest gives the name */
};

struct symtab {
	VECTOR(struct symbol) symbols;	 /* by address */
	VECTOR(struct symbol) variables; /* with @wants_variables; in no order, and with no size */
	struct buf strings;
	u64 text_start;	      /* _stext */
	bool wants_variables; /* set it before the load */
	bool hidden;	      /* kallsyms gave no addresses */
};

/* Reads a file in the format of /proc/kallsyms. Returns false with errno. */
bool symtab_load(struct symtab *symtab, const char *path);
/* Adds one function, in place of any that it overlaps. */
void symtab_insert(struct symtab *symtab, u64 addr, u32 size, const char *name, const char *module);
void symtab_free(struct symtab *symtab);

/* The function that holds @addr, or NULL. */
const struct symbol *symtab_find(const struct symtab *symtab, u64 addr);

static inline const char *symbol_name(const struct symtab *symtab, const struct symbol *symbol)
{
	return symtab->strings.data + symbol->name;
}

static inline const char *symbol_module(const struct symtab *symtab, const struct symbol *symbol)
{
	return symtab->strings.data + symbol->module;
}

/* Compares the first letter first, which saves most calls in a search of the whole table. */
static inline bool symbol_is_named(const struct symtab *symtab, const struct symbol *symbol,
				   const char *name)
{
	const char *own = symbol_name(symtab, symbol);

	return *own == *name && strcmp(own, name) == 0;
}

/* Makes this the name of its address, among any aliases. */
static inline void symbol_prefer(struct symbol *symbol)
{
	symbol->rank = 0xff;
}

/* What kallsyms gives as the module of BPF programs and of trampolines. */
bool is_generated_module(const char *name);
/* Whether a call can arrive at this symbol: it is neither padding nor a cold part. */
bool is_entry_name(const char *name);
/* The length of the name that the source gave to a clone such as "name.isra.0". */
size_t name_stem(const char *name);
/* Whether two names are one function's: the same, but for a ".cold" suffix. */
bool same_function(const char *a, const char *b);
/* Equal for such names. */
u64 function_hash(const char *name);

#endif
