// SPDX-License-Identifier: GPL-2.0
/* A debug register on memory. Its exception comes after the instruction that touched that. */
#include <linux/mm.h>

#include "arch/x86/peek.h"
#include "compat/kprobes.h"
#include "trigger/debugreg.h"
#include "trigger/trigger.h"

struct watch_probe {
	struct probe probe;
	struct debugreg reg;
	u64 last; /* the value at the last hit, on any CPU */
};

static u64 watched_value(const struct site *site)
{
	u64 word;

	if (!peek_word(&word, round_down(site->addr, sizeof(word))))
		return 0; /* it was freed and unmapped since the access */
	word >>= site->addr % sizeof(word) * BITS_PER_BYTE;
	return word & ~0ULL >> (sizeof(word) - site->size) * BITS_PER_BYTE;
}

static void watch_handle(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	struct hit hit __uninitialized;
	struct watch_probe *watch;

	debugreg_freeze(&hit, event, regs);
	watch = container_of(hit.probe, struct watch_probe, probe);
	hit.value = watched_value(&hit.probe->site);
	hit.old_value = xchg(&watch->last, hit.value);
	capture_hit(&hit);
}

static bool is_in_modules(unsigned long addr)
{
	return addr >= MODULES_VADDR && addr < MODULES_END;
}

static bool is_variable(unsigned long addr)
{
	return addr >= __START_KERNEL_map && addr < MODULES_END;
}

static bool is_in_slab(unsigned long addr)
{
	return virt_addr_valid((void *)addr) && PageSlab(virt_to_head_page((void *)addr));
}

/*
 * A watch on what the handling of a debug exception touches would recurse. Before the debug
 * registers are off, that is stacks and per-CPU data, which lie neither among the variables nor in
 * a slab. Old kernels turn them off late. By then they have written to the task, and read any
 * number of vmlinux's variables.
 */
static const char *watch_hazard(const struct site *site)
{
	unsigned long addr = site->addr;

	if (!is_writable_memory(addr))
		return "the kernel has no writable memory there";
	if (within_module_core(addr, THIS_MODULE))
		return "that is lbrcap's own memory";
	if (addr - (unsigned long)init_task.stack < THREAD_SIZE ||
	    !(is_variable(addr) || is_in_slab(addr)))
		return "it is in no variable or slab, and so may be a stack or per-CPU data";
	/* NOLINTNEXTLINE(misc-redundant-expression): RHEL 8 has only the first. */
	if (KERNEL_GUARDS_DEBUG_EXCEPTIONS && KERNEL_BLACKLISTS_NOINSTR)
		return NULL;
	if (kernel_traps_recurse())
		return "with nohz_full this kernel may use any memory to handle a trap";
	if (!is_variable(addr) || addr - (unsigned long)&init_task < sizeof(init_task))
		return "it may be in a task, to which this kernel writes as it handles a watch";
	if (site->at == LBRCAP_AT_ACCESS && !is_in_modules(addr))
		return "this kernel may read it as it handles a watch; watch only the writes";
	return NULL;
}

static int watch_admit(const struct site *site, const struct probe_config *config,
		       struct refusal *why)
{
	const char *hazard = watch_hazard(site);

	if (hazard)
		return refuse(why, FORBIDDEN, -EINVAL, "a watch here may not be safe: %s", hazard);
	return 0;
}

static int watch_attach(struct probe *probe, struct refusal *why)
{
	struct watch_probe *watch = container_of(probe, struct watch_probe, probe);
	const struct site *site = &probe->site;
	const struct debugreg_use use = {
		.addr = site->addr,
		.type = site->at == LBRCAP_AT_WRITE ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
		.size = site->size,
		.handler = watch_handle,
	};

	watch->last = watched_value(site);
	return debugregs_check_room(1, why) ?: debugreg_open(&watch->reg, probe, &use, why);
}

static void watch_detach(struct list_head *probes)
{
	struct watch_probe *watch;

	list_for_each_entry(watch, probes, probe.node)
		debugreg_close(&watch->reg);
}

static enum lbrcap_at watch_stand_in(const struct site *site)
{
	return LBRCAP_AT_OFFSET;
}

const struct trigger_ops watch_trigger = {
	.route = LBRCAP_ROUTE_BREAKPOINT,
	.name = "breakpoint",
	.kinds = BIT(LBRCAP_AT_WRITE) | BIT(LBRCAP_AT_ACCESS),
	.size = sizeof(struct watch_probe),
	.in_debug_exception = true,
	.tested_as = &breakpoint_trigger,
	.admit = watch_admit,
	.stand_in = watch_stand_in,
	.attach = watch_attach,
	.detach = watch_detach,
};
