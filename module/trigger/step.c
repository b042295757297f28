// SPDX-License-Identifier: GPL-2.0
/*
 * Single-stepping from a function's entry to its return, which is the hit. It needs no LBR.
 *
 * It begins at ftrace's hook. Old kernels have a few system calls with none, perf_event_open among
 * them, and none in a module's init function. Those begin at a kprobe.
 */
#include <xen/xen.h>

#include "arch/x86/step.h"
#include "base/ksym.h"
#include "base/loading.h"
#include "capture/capture.h"
#include "capture/cpu.h"
#include "compat/irqflags.h"
#include "compat/kprobes.h"
#include "compat/sched.h"
#include "probe/gate.h"
#include "probe/site.h"
#include "probe/switches.h"
#include "trigger/stepper.h"
#include "trigger/armed.h"
#include "trigger/hook.h"
#include "trigger/trigger.h"

struct step_probe {
	struct probe probe;
	struct hook hook;
	struct kprobe kp; /* beside a hook it is disabled, and only shows who else is there */
	atomic_long_t unstepped; /* calls that were wanted */
};

static struct hook_table step_hooks;
static DEFINE_PER_CPU(struct pt_regs, regs_at_kprobe);

static struct step_probe *to_step_probe(const struct probe *probe)
{
	return container_of((struct probe *)probe, struct step_probe, probe);
}

/*
 * A CPU that is idle, or coming up, may be unable to take a trap. Inside a kprobe's handler, or on
 * the way to a jprobe's, an old kernel would take our steps for that kprobe's.
 */
static bool is_steppable_context(const struct step_probe *sp, const struct pt_regs *regs)
{
	return !in_nmi() && !hardirq_count() && !in_serving_softirq() &&
	       is_on_task_stack(regs->sp) && !is_idle_task(current) &&
	       cpu_online(raw_smp_processor_id()) &&
	       (KERNEL_STEPS_KPROBES_BY_INT3 || gate_pass(NULL, NULL)) &&
	       !(KERNEL_HAS_JPROBES && kprobe_has_jprobe(&sp->kp));
}

/* A call inside another of the same user's is part of that one's path. Returns whether to step. */
static bool step_enter(struct step_probe *sp, struct pt_regs *regs)
{
	struct hit hit = { .probe = &sp->probe, .regs = regs, .kind = HIT_NORMAL };
	const struct step_order *order;
	struct tap *tap;

	if (cpu_is_in_hit() || !rcu_is_watching())
		return false;
	hlist_for_each_entry_rcu_notrace(tap, &sp->probe.taps, started) {
		order = tap->order(tap, &hit);
		if (!order || stepper_is_in_call_of(order->pool))
			continue;
		if ((!sp->probe.site.traceable || is_steppable_context(sp, regs)) &&
		    stepper_begin(&sp->probe, regs, order, &sp->unstepped))
			return true;
		atomic_long_inc(&sp->unstepped);
	}
	return false;
}

static void step_handle_hook(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	static DEFINE_PER_CPU(bool, is_entering);
	struct quiet_irqs irqs;
	struct hook *hook;

	quiet_irq_save(&irqs);
	hook = hook_find(&step_hooks, ip, ops);
	if (hook && !this_cpu_read(is_entering)) {
		this_cpu_write(is_entering, true);
		if (step_enter(container_of(hook, struct step_probe, hook), ftrace_get_regs(fregs)))
			step_enable(ftrace_get_regs(fregs));
		this_cpu_write(is_entering, false);
	}
	quiet_irq_restore(&irqs);
}

static struct hook_table step_hooks = { .func = step_handle_hook };

static int step_before_first_insn(struct kprobe *kp, struct pt_regs *regs)
{
	*this_cpu_ptr(&regs_at_kprobe) = *regs;
	return 0;
}

/* Not before, or the kprobe's own way of running that instruction would be stepped. */
static void step_after_first_insn(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
	if (step_enter(container_of(kp, struct step_probe, kp), this_cpu_ptr(&regs_at_kprobe)))
		step_enable(regs);
}

/* Only a task calls it, and in no delicate state. */
static bool is_syscall_or_init(const struct site *site)
{
	const struct module *loading = module_with_init_text(site->addr);
	struct symbol symbol;

	if (loading)
		return site->addr == (unsigned long)loading->init;
	return symbol_find(&symbol, site->addr) && !symbol.module &&
	       (strstarts(symbol.name, "__x64_sys_") ||
		!strcmp(symbol.name, "sys_perf_event_open") || strstarts(symbol.name, "SyS_"));
}

/* These clean up a dead task's kretprobes, and pose as a kprobe's handler while they do. */
static bool ends_a_switch(const struct site *site)
{
	struct symbol symbol;

	return symbol_find(&symbol, site->addr) &&
	       symbol_has_any(&symbol, "finish_task_switch", "schedule_tail");
}

static int step_admit(const struct site *site, const struct probe_config *config,
		      struct refusal *why)
{
	if (site->at != LBRCAP_AT_RETURN || config->needs_history)
		return refuse(why, MALFORMED, -EINVAL,
			      "stepping needs a return site, in a session with no LBR");
	if (!site->traceable && !is_syscall_or_init(site))
		return refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "stepping begins at ftrace's hook, and this function has none");
	if (xen_pv_domain())
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "a Xen PV guest can't be stepped");
	if (site->traceable ? site->kprobe_hazard != NULL : kernel_traps_recurse())
		return site_refuse(site, site->kprobe_hazard, why);
	if (!KERNEL_STEPS_KPROBES_BY_INT3 && ends_a_switch(site))
		return site_refuse(site, "it is part of how the kernel handles probes", why);
	return 0;
}

/* It is far too slow for "auto". */
static unsigned int step_offer(const struct site *site, const struct probe_config *config,
			       struct site places[TRIGGER_MAX_OFFERS])
{
	return 0;
}

/* A path belongs to one user. */
static bool step_suits(const struct probe *probe, const struct probe_config *config)
{
	return false;
}

static bool has_kprobe(const struct step_probe *sp)
{
	return KERNEL_HAS_JPROBES || !sp->probe.site.traceable;
}

static int attach_entry(struct step_probe *sp, struct refusal *why)
{
	const struct site *site = &sp->probe.site;
	int err;

	sp->kp.addr = (void *)site->insn;
	if (site->traceable) {
		sp->kp.flags = KPROBE_FLAG_DISABLED;
	} else {
		sp->kp.pre_handler = step_before_first_insn;
		sp->kp.post_handler = step_after_first_insn;
	}
	err = has_kprobe(sp) ? kprobe_refusal(register_kprobe(&sp->kp), why) : 0;
	if (err || !site->traceable)
		return err;
	err = hook_add(&step_hooks, &sp->hook, site->insn, why);
	if (err && has_kprobe(sp))
		unregister_kprobe(&sp->kp);
	return err;
}

static int step_attach(struct probe *probe, struct refusal *why)
{
	bool has_hook = probe->site.traceable;
	unsigned int switches = (has_hook ? SWITCH_HOOKS : 0) |
				(has_hook && KERNEL_STEPS_KPROBES_BY_INT3 ? 0 : SWITCH_KPROBES);
	int err = switches_get(probe, switches, why) ?: stepper_get(why);

	if (err)
		return err;
	err = attach_entry(to_step_probe(probe), why);
	if (err)
		stepper_put();
	return err;
}

static int step_settle(struct probe *probe, struct refusal *why)
{
	return probe->site.traceable ? hook_arm(&to_step_probe(probe)->hook, why) : 0;
}

static void step_detach(struct list_head *probes)
{
	struct step_probe *sp;

	list_for_each_entry(sp, probes, probe.node)
		if (sp->probe.site.traceable)
			hook_disable(&sp->hook);
	list_for_each_entry(sp, probes, probe.node)
		if (has_kprobe(sp))
			kprobe_retire(&sp->kp);
	kprobes_unregister_retired();
	list_for_each_entry(sp, probes, probe.node) {
		if (sp->probe.site.traceable)
			hook_release(&sp->hook);
		stepper_put();
	}
}

static unsigned long step_missed(const struct probe *probe)
{
	return atomic_long_read(&to_step_probe(probe)->unstepped);
}

const struct trigger_ops step_trigger = {
	.route = LBRCAP_ROUTE_STEP,
	.name = "stepping",
	.kinds = KINDS_IN_CODE,
	.size = sizeof(struct step_probe),
	.admit = step_admit,
	.offer = step_offer,
	.suits = step_suits,
	.attach = step_attach,
	.settle = step_settle,
	.retire = stepper_abandon,
	.detach = step_detach,
	.missed = step_missed,
};
