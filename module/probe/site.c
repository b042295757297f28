// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "arch/x86/callers.h"
#include "arch/x86/ladder.h"
#include "base/ksym.h"
#include "base/loading.h"
#include "compat/kprobes.h"
#include "compat/tracepoint.h"
#include "probe/probe.h"
#include "probe/site.h"

/* The rarely run part of a function, "name.cold", is as safe as the function. */
static bool is_cold_part_of_traceable(const struct symbol *symbol)
{
	const char *cold = strstr(symbol->name, ".cold"), *module = symbol->module ?: "";
	bool is_traceable;
	char *name;

	if (!cold)
		return false;
	name = kasprintf(GFP_KERNEL, "%s%s%.*s", module, *module ? ":" : "",
			 (int)(cold - symbol->name), symbol->name);
	is_traceable = name && text_hook_by_name(name);
	kfree(name);
	return is_traceable;
}

/* Before Linux 4.15 a module's init text has no hooks. No trap is handled there. */
static bool is_ordinary(const struct site *site, const struct symbol *symbol)
{
	return site->traceable || module_with_init_text(site->addr) ||
	       is_cold_part_of_traceable(symbol);
}

/*
 * Moves an entry's probe to the instruction after ftrace's hook, where a kprobe can be a plain
 * jump. That is still once for each call if nobody diverts calls at the hook, and if the
 * instruction is the prologue's and so not the head of a loop.
 */
bool site_step_past_hook(struct site *site)
{
	if (site->at != LBRCAP_AT_ENTRY || !text_is_idle_hook_of_frame(site->insn) ||
	    text_has_loose_end(&site->function))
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

		if (!is_own || !text_may_return(exit))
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

/* With lockdep the trampoline calls these before it bars other probes, and so after each return. */
static bool checks_rcu_for_trampoline(const struct symbol *symbol)
{
	return symbol_has_any(symbol, "rcu_read_lock_held", "rcu_read_lock_any_held",
			      "rcu_lockdep_current_cpu_online", "rcu_rdp_cpu_online",
			      "rcu_rnp_online_cpus");
}

static int init_return(struct site *site, const struct symbol *symbol, struct refusal *why)
{
	if (site->at != LBRCAP_AT_ENTRY)
		return refuse(why, NOT_ENTRY, -EINVAL, "a return probe needs a function's entry");
	if (!KERNEL_GUARDS_KRETPROBE_LOCKS && symbol_has_any(symbol, "_raw_spin_", "queued_spin_"))
		return refuse(why, FORBIDDEN, -EINVAL,
			      "on this kernel a return probe on a spinlock can deadlock");
	if (checks_rcu_for_trampoline(symbol))
		return refuse(why, FORBIDDEN, -EINVAL,
			      "the kernel calls it to handle a return probe, which would recurse");
	site->at = LBRCAP_AT_RETURN;
	return 0;
}

static void site_describe(struct site *site, const struct symbol *symbol, unsigned long addr)
{
	unsigned long first = text_first_insn(symbol->text.start);

	*site = (struct site){
		.function = symbol->text,
		.addr = addr,
		.insn = addr,
		.at = LBRCAP_AT_OFFSET,
	};
	if (!symbol_is_fragment(symbol)) {
		site->traceable = text_hook(&symbol->text);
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

/* This may read all of vmlinux, so others have the probe lock meanwhile. A module could go. */
static const char *hazard_by_callers(const struct site *site)
{
	const char *hazard;

	if (site->addr >= MODULES_VADDR)
		return "its callers in a module are unknown";
	probes_unlock();
	hazard = callers_hazard(&site->function, site->at == LBRCAP_AT_RETURN);
	probes_lock();
	return hazard;
}

/*
 * The kernel's own kprobe events refuse every function without a hook. A breakpoint is safe in more
 * of them than a kprobe: it patches no code, swaps no return address, and is set only while its CPU
 * is fully up. Newer kernels also turn it off while they handle it, and blacklist the code around
 * that, all but the helpers that reach the debug registers.
 */
static void judge_without_hook(struct site *site, enum lbrcap_route route)
{
	/* NOLINTNEXTLINE(misc-redundant-expression): on most kernels both are the same. */
	if (!KERNEL_BLACKLISTS_NOINSTR || !KERNEL_GUARDS_DEBUG_EXCEPTIONS)
		site->breakpoint_hazard = "this kernel doesn't mark the code that handles traps";
	else if (text_sets_up_cpu(&site->function))
		site->breakpoint_hazard = "it changes the CPU's system registers";

	if (site->breakpoint_hazard)
		site->kprobe_hazard = site->breakpoint_hazard;
	else if (route == LBRCAP_ROUTE_AUTO || route == LBRCAP_ROUTE_KPROBE)
		site->kprobe_hazard = hazard_by_callers(site);
	else
		site->kprobe_hazard = "its callers haven't been looked at";
}

void site_init_in_ladder(struct site *site, enum lbrcap_at at)
{
	unsigned long addr = ladder_address(at == LBRCAP_AT_OFFSET);
	struct symbol symbol;

	symbol_find(&symbol, addr);
	site_describe(site, &symbol, addr);
	site->at = at;
	if (at == LBRCAP_AT_RETURN)
		site->exits[site->nr_exits++] = ladder_address(true);
}

int site_init(struct site *site, const struct lbrcap_site *spec, enum lbrcap_route route,
	      struct refusal *why)
{
	unsigned long addr = spec->addr;
	struct symbol symbol;
	int err;

	if ((long)addr >= 0 || !symbol_find(&symbol, addr) || symbol.is_generated ||
	    text_opcode(addr) < 0)
		return refuse(why, NOT_TEXT, -EFAULT, "%#lx is in no kernel function", addr);
	if (within_module_core(addr, THIS_MODULE))
		return refuse(why, FORBIDDEN, -EINVAL, "lbrcap doesn't probe itself");

	site_describe(site, &symbol, addr);
	site->is_optional = spec->flags & LBRCAP_SITE_OPTIONAL;
	err = spec->flags & LBRCAP_SITE_RETURN ? init_return(site, &symbol, why) : 0;
	if (err)
		return err;
	/* A breakpoint too, since a kprobe checks its address. */
	if (!site_is_on_hook(site) && text_has_loose_end(&site->function))
		return site_refuse(site, "the kernel would read past the end of its module", why);
	if (!site->kprobe_hazard && !is_ordinary(site, &symbol))
		judge_without_hook(site, route);
	return init_exits(site, &symbol, spec, why);
}

int site_init_tracepoint(struct site *site, const char *name, struct refusal *why)
{
	unsigned int count;

	*site = (struct site){ .at = LBRCAP_AT_TRACEPOINT };
	snprintf(site->name, sizeof(site->name), "%s", name);
	count = tracepoint_find(name, &site->addr);
	if (count != 1)
		return refuse(why, NO_TRACEPOINT, -ENOENT, "%s tracepoint has that name",
			      count ? "more than one" : "no");
	return 0;
}

int site_init_watch(struct site *site, const struct lbrcap_site *spec, unsigned int size,
		    struct refusal *why)
{
	*site = (struct site){
		.at = spec->flags & LBRCAP_SITE_ACCESS ? LBRCAP_AT_ACCESS : LBRCAP_AT_WRITE,
		.addr = spec->addr,
		.size = size,
	};
	if (!is_power_of_2(size) || !IS_ALIGNED(site->addr, size))
		return refuse(why, MALFORMED, -EINVAL, "a watch takes 1, 2, 4 or 8 aligned bytes");
	return 0;
}
