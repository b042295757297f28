// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "callers.h"
#include "compat/ftrace.h"
#include "compat/kprobes.h"
#include "compat/uaccess.h"
#include "site.h"

#define OPCODE_PUSH_RSP	 0x54
#define OPCODE_PUSH_RBP	 0x55
#define OPCODE_PUSH_IMM8 0x6a
#define OPCODE_RET	 0xc3
#define PREFIX_REP	 0xf3
#define ENDBR_SIZE	 4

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
	symbol->module = strchr(plus, '[') ? strchr(plus, '[') + 1 : NULL;
	symbol->is_generated = addr >= MODULES_VADDR && (!symbol->module || strstr(plus, "[bpf") ||
							 strstr(plus, "[__builtin__"));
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

/*
 * For a live hook, in any context. A lone ftrace_ops has a trampoline of its own, among the
 * modules. Several are called in turn from one in vmlinux.
 */
bool site_hook_is_shared(unsigned long addr)
{
	return FTRACE_HAS_TRAMPOLINES && site_detour(addr) < MODULES_VADDR;
}

/* A kprobe's trampoline is generated code that begins by pushing %ss or %rsp. */
static bool is_kprobe_trampoline(unsigned long addr)
{
	int opcode = addr >= MODULES_VADDR && addr < MODULES_END ? site_opcode(addr) : 0;
	struct symbol symbol;

	return (opcode == OPCODE_PUSH_RSP || opcode == OPCODE_PUSH_IMM8) &&
	       (!symbol_find(&symbol, addr) || symbol.is_generated);
}

/* Whether the instruction starts under a kprobe's jump, and so runs from a copy. */
bool site_is_covered(unsigned long addr)
{
	unsigned long jump;
	s32 distance;

	for (jump = addr - (REL32_INSN_SIZE - 1); jump < addr; jump++)
		if (site_opcode(jump) == OPCODE_JUMP &&
		    !copy_from_kernel_nofault(&distance, (void *)jump + 1, sizeof(distance)) &&
		    is_kprobe_trampoline(jump + REL32_INSN_SIZE + distance))
			return true;
	return false;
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

/* The bytes can't tell: a call or a static branch looks the same. ftrace takes only a true hook. */
unsigned long function_hook(const struct extent *function)
{
	static struct ftrace_ops never_registered;
	unsigned long first = skip_endbr(function->start);

	if (ftrace_set_filter_ip(&never_registered, first, 0, 1))
		return 0;
	ftrace_set_filter(&never_registered, NULL, 0, 1);
	return first;
}

/* Takes "name" or "module:name". Of the exported functions, only a kprobe's looks up a name. */
unsigned long symbol_hook_by_name(const char *name)
{
	struct kprobe kp = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };
	struct extent function;

	if (register_kprobe(&kp))
		return 0;
	function = function_at(kp.addr);
	unregister_kprobe(&kp);
	return function_hook(&function);
}

/* The rarely run part of a function, "name.cold", is as safe as the function. */
static bool is_cold_part_of_traceable(const struct symbol *symbol)
{
	const char *cold = strstr(symbol->name, ".cold"), *module = symbol->module ?: "";
	bool is_traceable;
	char *name;

	if (!cold)
		return false;
	name = kasprintf(GFP_KERNEL, "%.*s%s%.*s", (int)strcspn(module, "]"), module,
			 *module ? ":" : "", (int)(cold - symbol->name), symbol->name);
	is_traceable = name && symbol_hook_by_name(name);
	kfree(name);
	return is_traceable;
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

int site_refuse(const struct site *site, const char *hazard, struct refusal *why)
{
	return refuse(why, FORBIDDEN, -EINVAL, "a probe here may not be safe: %s%s",
		      site->traceable ? "" : "the function has no ftrace hook, and ", hazard);
}

static bool is_cold_part_of(const struct symbol *function, unsigned long addr)
{
	struct symbol part;

	return symbol_find(&part, addr) && strstarts(part.name, function->name) &&
	       strstarts(part.name + strlen(function->name), ".cold");
}

static int init_exits(struct site *site, const struct symbol *symbol,
		      const struct lbrcap_site *spec, struct refusal *why)
{
	unsigned int i, j;

	if (spec->nr_exits > (site->at == LBRCAP_AT_RETURN ? LBRCAP_MAX_EXITS : 0))
		return refuse(why, MALFORMED, -EINVAL, "the site has too many exits");

	for (i = 0; i < spec->nr_exits; i++) {
		unsigned long exit = spec->exits[i];
		bool is_own = extent_has(&site->function, exit) || is_cold_part_of(symbol, exit);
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
		site->traceable = function_hook(&symbol->text);
		if (addr == symbol->text.start || addr == first) {
			site->at = LBRCAP_AT_ENTRY;
			site->addr = symbol->text.start;
			site->insn = first;
		}
	}
	site->handles_probes = symbol_handles_probes(symbol);
	if (site->handles_probes)
		site->kprobe_hazard = "it is part of how the kernel handles probes";
	else if (kernel_traps_recurse())
		site->kprobe_hazard = "with nohz_full this kernel may need it to handle a trap";
	site->breakpoint_hazard = site->kprobe_hazard;
}

/*
 * The kernel's own kprobe events refuse every function without a hook. A breakpoint is safe in more
 * of them than a kprobe: it patches no code, swaps no return address, and is set only while its CPU
 * is fully up. Newer kernels also turn it off while they handle it, and blacklist the code around
 * that, all but the helpers that reach the debug registers.
 */
static void judge_without_hook(struct site *site, enum lbrcap_route route)
{
	if (!KERNEL_BLACKLISTS_NOINSTR || !KERNEL_GUARDS_DEBUG_EXCEPTIONS)
		site->breakpoint_hazard = "this kernel doesn't mark the code that handles traps";
	else if (text_sets_up_cpu(&site->function))
		site->breakpoint_hazard = "it changes the CPU's system registers";

	if (site->breakpoint_hazard)
		site->kprobe_hazard = site->breakpoint_hazard;
	else if (route == LBRCAP_ROUTE_AUTO || route == LBRCAP_ROUTE_KPROBE)
		site->kprobe_hazard = callers_hazard(&site->function, site->at == LBRCAP_AT_RETURN);
	else
		site->kprobe_hazard = "its callers haven't been looked at";
}

/* For an address in one of lbrcap's own functions. */
void site_describe(struct site *site, unsigned long addr)
{
	struct symbol symbol;

	symbol_find(&symbol, addr);
	describe(site, &symbol, addr);
}

/* Whether the address is code, and the start of an instruction, is for the route to find out. */
int site_init(struct site *site, const struct lbrcap_site *spec, enum lbrcap_route route,
	      struct refusal *why)
{
	unsigned long addr = spec->addr;
	struct symbol symbol;
	int err;

	if ((long)addr >= 0 || !symbol_find(&symbol, addr) || symbol.is_generated ||
	    site_opcode(addr) < 0)
		return refuse(why, NOT_TEXT, -EFAULT, "%#lx is in no kernel function", addr);
	if (within_module_core(addr, THIS_MODULE))
		return refuse(why, FORBIDDEN, -EINVAL, "lbrcap doesn't probe itself");

	describe(site, &symbol, addr);
	site->is_optional = spec->flags & LBRCAP_SITE_OPTIONAL;
	err = spec->flags & LBRCAP_SITE_RETURN ? init_return(site, &symbol, why) : 0;
	if (!err && !site->kprobe_hazard && !site->traceable && !is_cold_part_of_traceable(&symbol))
		judge_without_hook(site, route);
	return err ?: init_exits(site, &symbol, spec, why);
}
