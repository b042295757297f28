// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/string.h>

#include "compat/kprobes.h"
#include "compat/uaccess.h"
#include "site.h"

#define OPCODE_PUSH_RBP 0x55
#define OPCODE_RET	0xc3
#define PREFIX_REP	0xf3
#define ENDBR_SIZE	4

#define OPTIMIZER_TIMEOUT (5 * HZ)

/* No exported function gives a symbol's extent, but this one prints "name+0x1c/0x80 [module]". */
bool symbol_find(struct symbol *symbol, unsigned long addr)
{
	unsigned long offset;
	char *plus;

	sprint_symbol(symbol->name, addr);
	plus = strchr(symbol->name, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &offset, &symbol->text.size) != 2)
		return false;
	symbol->text.start = addr - offset;
	symbol->is_generated =
		addr >= MODULES_VADDR &&
		(!strchr(plus, '[') || strstr(plus, "[bpf") || strstr(plus, "[__builtin__"));
	*plus = '\0';
	return true;
}

/* Empty if there is none. */
struct extent function_at(const void *addr)
{
	struct symbol symbol;

	return symbol_find(&symbol, (unsigned long)addr) ? symbol.text : (struct extent){};
}

#define name_has_any(symbol, ...) \
	has_any((symbol)->name, (const char *const[]){ __VA_ARGS__, NULL })

static bool has_any(const char *name, const char *const *words)
{
	while (*words && !strstr(name, *words))
		words++;
	return *words;
}

/* The stand-ins for returns and indirect branches, which all code shares. */
bool symbol_is_thunk(const struct symbol *symbol)
{
	return name_has_any(symbol, "indirect_thunk", "return_thunk", "its_thunk", "_safe_ret",
			    "_untrain_ret", "__x86_retpoline", "__x86_indirect");
}

/* Parts of a function that have a symbol, and are never called. */
static bool is_fragment(const struct symbol *symbol)
{
	return name_has_any(symbol, ".cold", "__pfx_", "__cfi_");
}

/* Every kernel's own blacklist has had holes in the code that handles probes. */
bool symbol_handles_probes(const struct symbol *symbol)
{
	return symbol_is_thunk(symbol) ||
	       name_has_any(symbol, "int3", "kprobe", "kretprobe", "rethook", "ftrace_",
			    "__fentry__", "text_poke", "kgdb_", "pre_handler", "optimized_callback",
			    "trampoline_handler", "__SCT__", "__pfx_", "__cfi_");
}

static bool starts_with(unsigned long addr, const char *bytes, size_t size)
{
	u8 text[REL32_INSN_SIZE];

	return (long)addr < 0 && !copy_from_kernel_nofault(text, (void *)addr, size) &&
	       !memcmp(text, bytes, size);
}

/* Negative if @addr isn't mapped. */
int site_opcode(unsigned long addr)
{
	u8 opcode;

	return copy_from_kernel_nofault(&opcode, (void *)addr, 1) ? -EFAULT : opcode;
}

/* Gives the kernel's optimizer of kprobes, set to work at the jiffy @since, time to patch @addr. */
void site_wait_for(unsigned long addr, int opcode, unsigned long since)
{
	while (site_opcode(addr) != opcode && time_before(jiffies, since + OPTIMIZER_TIMEOUT))
		msleep(1);
}

/* The trampoline that a probe at @addr, which is live, has put in. 0 for a trap. In any context. */
unsigned long site_detour(unsigned long addr)
{
	const struct {
		u8 opcode;
		s32 distance;
	} __packed *insn = (void *)addr;

	if (insn->opcode != OPCODE_CALL && insn->opcode != OPCODE_JUMP)
		return 0;
	return addr + REL32_INSN_SIZE + insn->distance;
}

/* Or ERETS, which takes its place with FRED. In any context. */
bool site_is_iret(unsigned long addr)
{
	return starts_with(addr, "\x48\xcf", 2) || starts_with(addr, "\xf2\x0f\x01\xca", 4);
}

/* The kernel seals an ENDBR that it doesn't need with one of two other instructions. */
static unsigned long skip_endbr(unsigned long addr)
{
	if (starts_with(addr, "\xf3\x0f\x1e\xfa", ENDBR_SIZE) ||
	    starts_with(addr, "\x66\x0f\x1f\x00", ENDBR_SIZE) ||
	    starts_with(addr, "\x0f\x1f\x40\xd6", ENDBR_SIZE))
		return addr + ENDBR_SIZE;
	return addr;
}

static bool is_idle_hook(unsigned long addr)
{
	return starts_with(addr, "\x0f\x1f\x44\x00\x00", REL32_INSN_SIZE) ||
	       starts_with(addr, "\x66\x66\x66\x66\x90", REL32_INSN_SIZE);
}

/*
 * Moves an entry's probe to the instruction after ftrace's hook, where a kprobe can be a plain
 * jump. That is still once for each call if nobody diverts calls at the hook, and if the
 * instruction is the prologue's and so not the head of a loop.
 */
bool site_step_past_hook(struct site *site)
{
	if (site->at != LBRCAP_AT_ENTRY || !is_idle_hook(site->insn) ||
	    site_opcode(site->insn + REL32_INSN_SIZE) != OPCODE_PUSH_RBP)
		return false;
	site->insn += REL32_INSN_SIZE;
	return true;
}

int site_refuse_trap(struct refusal *why)
{
	return refuse(why, FORBIDDEN, -EINVAL,
		      "on this kernel a trap in this function may not be safe");
}

static int init_exits(struct site *site, const struct lbrcap_site *spec, struct refusal *why)
{
	struct symbol symbol;
	unsigned int i, j;

	if (spec->nr_exits > (site->at == LBRCAP_AT_RETURN ? LBRCAP_MAX_EXITS : 0))
		return refuse(why, MALFORMED, -EINVAL, "the site has too many exits");

	for (i = 0; i < spec->nr_exits; i++) {
		unsigned long exit = spec->exits[i];
		bool is_own = extent_has(&site->function, exit) ||
			      (symbol_find(&symbol, exit) && name_has_any(&symbol, ".cold"));
		int opcode = is_own ? site_opcode(exit) : -EFAULT;

		if (opcode != OPCODE_RET && opcode != PREFIX_REP && opcode != OPCODE_JUMP)
			return refuse(why, MALFORMED, -EINVAL,
				      "%#lx isn't a return of the function", exit);
		for (j = 0; j < i; j++)
			if (site->exits[j] == exit)
				return refuse(why, MALFORMED, -EINVAL, "the exit %#lx is repeated",
					      exit);
		site->exits[site->nr_exits++] = exit;
	}
	return 0;
}

static int init_return(struct site *site, const struct symbol *symbol, struct refusal *why)
{
	if (site->at != LBRCAP_AT_ENTRY)
		return refuse(why, NOT_ENTRY, -EINVAL, "a return probe needs a function's entry");
	if (!KERNEL_GUARDS_KRETPROBE_LOCKS && name_has_any(symbol, "_raw_spin_", "queued_spin_"))
		return refuse(why, FORBIDDEN, -EINVAL,
			      "on this kernel a return probe on a spinlock can deadlock");
	site->at = LBRCAP_AT_RETURN;
	return 0;
}

static void describe(struct site *site, const struct symbol *symbol, unsigned long addr)
{
	unsigned long first = skip_endbr(symbol->text.start);

	*site = (struct site){
		.function = symbol->text,
		.addr = addr,
		.insn = addr,
		.at = LBRCAP_AT_OFFSET,
	};
	if (!is_fragment(symbol)) {
		site->traceable = is_idle_hook(first) || site_opcode(first) == OPCODE_CALL;
		if (addr == symbol->text.start || addr == first) {
			site->at = LBRCAP_AT_ENTRY;
			site->addr = symbol->text.start;
			site->insn = first;
		}
	}
	/* Where the blacklist is incomplete, only the hook tells ordinary C from entry code. */
	site->handles_probes = symbol_handles_probes(symbol);
	site->takes_traps =
		!site->handles_probes && !kernel_traps_recurse() &&
		(KERNEL_BLACKLISTS_NOINSTR || site->traceable || name_has_any(symbol, ".cold"));
}

/* For an address in one of lbrcap's own functions. */
void site_describe(struct site *site, unsigned long addr)
{
	struct symbol symbol;

	symbol_find(&symbol, addr);
	describe(site, &symbol, addr);
}

/* Whether the address is code, and the start of an instruction, is for the route to find out. */
int site_init(struct site *site, const struct lbrcap_site *spec, struct refusal *why)
{
	unsigned long addr = spec->addr;
	struct symbol symbol;

	if ((long)addr >= 0 || !symbol_find(&symbol, addr) || symbol.is_generated ||
	    site_opcode(addr) < 0)
		return refuse(why, NOT_TEXT, -EFAULT, "%#lx is in no kernel function", addr);
	if (within_module_core(addr, THIS_MODULE))
		return refuse(why, FORBIDDEN, -EINVAL, "lbrcap doesn't probe itself");

	describe(site, &symbol, addr);
	if (spec->flags & LBRCAP_SITE_RETURN)
		return init_return(site, &symbol, why) ?: init_exits(site, spec, why);
	return init_exits(site, spec, why);
}
