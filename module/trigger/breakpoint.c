// SPDX-License-Identifier: GPL-2.0
/*
 * Hardware breakpoints. An Intel CPU stops its LBR as it raises the debug exception, so they waste
 * nothing. Since Linux 5.8 none fires in an NMI.
 */
#include "arch/x86/ladder.h"
#include "capture/cpu.h"
#include "probe/site.h"
#include "probe/switches.h"
#include "trigger/armed.h"
#include "trigger/debugreg.h"
#include "trigger/trigger.h"

struct breakpoint_probe {
	struct probe probe;
	unsigned int nr;
	struct debugreg breakpoints[LBRCAP_MAX_EXITS];
};

static void breakpoint_handle(struct perf_event *event, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct hit hit __uninitialized;

	debugreg_freeze(&hit, event, regs);
	capture_hit(&hit);
}

static int breakpoint_open(struct debugreg *reg, struct probe *probe, unsigned long addr,
			   struct refusal *why)
{
	const struct debugreg_use use = { addr, HW_BREAKPOINT_X, sizeof(long), breakpoint_handle };

	return debugreg_open(reg, probe, &use, why);
}

static DEFINE_PER_CPU(unsigned int, witnessed);

static int breakpoint_witness(struct kprobe *kp, struct pt_regs *regs)
{
	this_cpu_inc(witnessed);
	return 0;
}

static bool self_test_is_witnessed(void)
{
	unsigned long flags;
	bool seen;

	local_irq_save(flags);
	this_cpu_write(witnessed, 0);
	ladder_walk(false);
	seen = this_cpu_read(witnessed);
	local_irq_restore(flags);
	return seen;
}

/*
 * Where the kernel leaves breakpoints on while it handles one, a breakpoint in that code recurses
 * until the stack is gone. So take a debug exception in the self-test, with a kprobe watching
 * whether the function has a part in it.
 */
static int prove_safe(struct probe *probe, struct refusal *why)
{
	struct kprobe kp = { .addr = (void *)probe->site.function.start,
			     .pre_handler = breakpoint_witness };
	struct debugreg trial = {};
	struct site site;
	int err;

	if (!probe->site.traceable)
		return refuse(why, FORBIDDEN, -EINVAL,
			      "this kernel can't show that a breakpoint in this function is safe");
	err = switches_get(probe, SWITCH_FTRACE | SWITCH_KPROBES, why) ?:
		      kprobe_refusal(register_kprobe(&kp), why);
	if (err)
		goto out;

	site_init_in_ladder(&site, LBRCAP_AT_OFFSET);
	err = breakpoint_open(&trial, probe, site.insn, why); /* the probe has no taps yet */
	if (!err) {
		switches_look();
		if (self_test_is_witnessed() || switches_were_off(probe))
			err = refuse(why, FORBIDDEN, -EINVAL,
				     "the kernel may run this function to handle a breakpoint");
		debugreg_close(&trial);
	}
	unregister_kprobe(&kp);
out:
	switches_put(probe);
	return err;
}

/* A breakpoint is set anywhere. A kprobe, which need not be armed, is checked. */
static int check_address(unsigned long addr, struct refusal *why)
{
	struct kprobe kp = { .addr = (void *)addr, .flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&kp);

	if (!err)
		unregister_kprobe(&kp);
	return kprobe_refusal(err, why);
}

static int breakpoint_check(struct probe *probe, unsigned int nr, struct refusal *why)
{
	const struct site *site = &probe->site;
	int err = debugregs_check_room(nr, why);

	if (err || ladder_has(site->addr))
		return err;
	if (KERNEL_GUARDS_DEBUG_EXCEPTIONS)
		return check_address(site->insn, why);
	return check_address(site->insn, why) ?: prove_safe(probe, why);
}

/* A kprobe of ours that isn't a jump yet may soon be one. */
static bool will_be_covered(unsigned long addr)
{
	const struct probe *probe;

	list_for_each_entry(probe, &probes, node)
		if (probe->may_be_jump && text_jump_covers(probe->site.insn, addr))
			return true;
	return text_is_covered(addr);
}

static bool breakpoint_is_shadowed(const struct probe *probe)
{
	const struct breakpoint_probe *bpp = container_of(probe, struct breakpoint_probe, probe);
	unsigned int i;

	for (i = 0; i < bpp->nr; i++)
		if (text_is_covered(bpp->breakpoints[i].events.attr.bp_addr))
			return true;
	return false;
}

static void close_all(struct breakpoint_probe *bpp)
{
	while (bpp->nr)
		debugreg_close(&bpp->breakpoints[--bpp->nr]);
}

static int breakpoint_admit(const struct site *site, const struct probe_config *config,
			    struct refusal *why)
{
	if (site->breakpoint_hazard)
		return site_refuse(site, site->breakpoint_hazard, why);
	if (site->at == LBRCAP_AT_RETURN && config->needs_args)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "a breakpoint at a return can't see the arguments, or time the call");
	if (site->at == LBRCAP_AT_RETURN && !site->nr_exits)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "breakpoints can't catch every return of this function");
	return 0;
}

/* Of several returns, those that find no room can all share one, on their return addresses. */
static bool takes_last_register(const struct site *site, const struct probe_config *config)
{
	return IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS) && site->at == LBRCAP_AT_RETURN &&
	       config->has_other_sites && site->nr_exits >= debugregs_left() &&
	       !return_address_is_in_use() && return_address_trigger.offer(site, config, NULL);
}

static unsigned int breakpoint_offer(const struct site *site, const struct probe_config *config,
				     struct site places[TRIGGER_MAX_OFFERS])
{
	bool is_last_resort = !site_takes_kprobes(site);

	/* Of a glob's hundreds of such sites, the first four would get one. */
	if (is_last_resort && site->is_optional)
		return 0;
	if (config->spares_breakpoints && site->traceable)
		return 0;
	if (takes_last_register(site, config) && !is_last_resort)
		return 0;
	/* Only "any" can tell whether someone else's debug exception had stopped the LBR before. */
	return config->needs_history ? !branch_filter_is_narrow(branch_filter) : is_last_resort;
}

static enum lbrcap_at breakpoint_stand_in(const struct site *site)
{
	return LBRCAP_AT_OFFSET;
}

static bool breakpoint_suits(const struct probe *probe, const struct probe_config *config)
{
	return probe->site.at != LBRCAP_AT_RETURN || !config->needs_args;
}

static int breakpoint_attach(struct probe *probe, struct refusal *why)
{
	struct breakpoint_probe *bpp = container_of(probe, struct breakpoint_probe, probe);
	const unsigned long *addrs;
	unsigned int nr = site_insns(&probe->site, &addrs);
	int err = breakpoint_check(probe, nr, why);

	while (!err && bpp->nr < nr) {
		if (will_be_covered(addrs[bpp->nr]))
			err = refuse(why, SHADOWED, -EBUSY,
				     "a kprobe just before this instruction runs it elsewhere");
		else
			err = breakpoint_open(&bpp->breakpoints[bpp->nr], probe, addrs[bpp->nr],
					      why);
		if (!err)
			bpp->nr++;
	}
	if (err)
		close_all(bpp);
	return err;
}

static void breakpoint_detach(struct list_head *probes)
{
	struct breakpoint_probe *bpp;

	list_for_each_entry(bpp, probes, probe.node)
		close_all(bpp);
}

const struct trigger_ops breakpoint_trigger = {
	.route = LBRCAP_ROUTE_BREAKPOINT,
	.name = "breakpoint",
	.kinds = KINDS_IN_CODE,
	.size = sizeof(struct breakpoint_probe),
	.in_debug_exception = true,
	.admit = breakpoint_admit,
	.offer = breakpoint_offer,
	.stand_in = breakpoint_stand_in,
	.suits = breakpoint_suits,
	.attach = breakpoint_attach,
	.detach = breakpoint_detach,
	.is_shadowed = breakpoint_is_shadowed,
};
