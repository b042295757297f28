/* SPDX-License-Identifier: GPL-2.0 */
/* A place in the kernel's text, and what may be done there. */
#ifndef LBRCAP_SITE_H
#define LBRCAP_SITE_H

#include <linux/kallsyms.h>

#include "refusal.h"

#define OPCODE_INT3	0xcc
#define OPCODE_CALL	0xe8
#define OPCODE_JUMP	0xe9
#define REL32_INSN_SIZE 5 /* of those two, and so of ftrace's hook */

struct extent {
	unsigned long start, size;
};

static __always_inline bool extent_has(const struct extent *extent, unsigned long addr)
{
	return addr - extent->start < extent->size;
}

struct symbol {
	struct extent text;
	const char *module; /* "name]" within @name, or NULL for vmlinux */
	bool is_generated;  /* by ftrace, kprobes or BPF, which free it without notice */
	char name[KSYM_SYMBOL_LEN];
};

struct site {
	struct extent function;
	unsigned long addr; /* the function's start, unless @at is LBRCAP_AT_OFFSET */
	unsigned long insn; /* where a probe goes: at an entry, past any ENDBR */
	enum lbrcap_at at;
	bool traceable;	     /* the function starts with ftrace's hook */
	bool handles_probes; /* a kprobe in it could recurse, even on the hook */
	bool is_optional;
	/* Why a trap here isn't known to be safe; NULL if it is. */
	const char *kprobe_hazard, *breakpoint_hazard;
	unsigned int nr_exits;
	unsigned long exits[LBRCAP_MAX_EXITS];
};

bool symbol_find(struct symbol *symbol, unsigned long addr);
bool symbol_is_thunk(const struct symbol *symbol);
bool symbol_handles_probes(const struct symbol *symbol);
struct extent function_at(const void *addr);

/* These may sleep. The address of ftrace's hook in a function, or 0 if it has none. */
unsigned long function_hook(const struct extent *function);
unsigned long symbol_hook_by_name(const char *name);

int site_init(struct site *site, const struct lbrcap_site *spec, enum lbrcap_route route,
	      struct refusal *why);
void site_describe(struct site *site, unsigned long addr);
int site_refuse(const struct site *site, const char *hazard, struct refusal *why);
int site_opcode(unsigned long addr);
void site_wait_for(unsigned long addr, int opcode, unsigned long since);
unsigned long site_detour(unsigned long addr);
bool site_hook_is_shared(unsigned long addr);
bool site_is_covered(unsigned long addr);
bool site_is_iret(unsigned long addr);
bool site_step_past_hook(struct site *site);

static inline bool site_is_past_hook(const struct site *site)
{
	return site->at == LBRCAP_AT_ENTRY && site->insn - site->addr >= REL32_INSN_SIZE;
}

/* There a kprobe is a call. Anywhere else it is a trap, at least at first. */
static inline bool site_is_on_hook(const struct site *site)
{
	return IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) && site->traceable &&
	       site->at != LBRCAP_AT_OFFSET && !site_is_past_hook(site);
}

static inline bool site_takes_kprobes(const struct site *site)
{
	return !site->kprobe_hazard || (site_is_on_hook(site) && !site->handles_probes);
}

/* The error that a result stands for, or 0. An int arrives zero-extended. */
static __always_inline unsigned int result_errno(u64 result, u32 site_flags)
{
	if (site_flags & LBRCAP_SITE_INT || (!(site_flags & LBRCAP_SITE_LONG) && !(result >> 32)))
		result = (s32)result;
	return -result <= LBRCAP_MAX_ERRNO ? -result : 0;
}

#endif
