// SPDX-License-Identifier: GPL-2.0
/*
 * A kretprobe: at the function's entry it swaps the return address for the kernel's trampoline.
 *
 * The kernel arms kprobes on ftrace's hook one at a time, and goes over every traceable function
 * for each. So the kretprobe stays disabled, and a hook of our own, which is armed in a batch, runs
 * its entry handler through the gate. Only a function with no hook has the kernel arm it.
 */
#include "arch/x86/regs.h"
#include "arch/x86/swaps.h"
#include "base/own.h"
#include "capture/capture.h"
#include "capture/cpu.h"
#include "compat/irqflags.h"
#include "probe/gate.h"
#include "probe/site.h"
#include "trigger/armed.h"
#include "trigger/hook.h"
#include "trigger/trigger.h"

struct return_probe {
	struct probe probe;
	struct kretprobe rp;
	struct hook hook;
	struct armed armed;
	atomic_long_t skipped; /* calls that found the gate shut */
};

/* What a call's entry leaves for its return. */
struct call_data {
	u64 args[LBRCAP_NR_ARGS];
	u64 called_at;
};

static struct hook_table return_hooks;
static DEFINE_PER_CPU(unsigned int, nr_swaps);

static struct return_probe *to_return_probe(const struct probe *probe)
{
	return container_of((struct probe *)probe, struct return_probe, probe);
}

/* The gate may be a trap. */
static bool uses_hook(const struct probe *probe)
{
	return site_is_on_hook(&probe->site) && !kernel_traps_recurse();
}

/* Old kernels take a kretprobe's locks, and the gate's trap, even in an NMI on top of another. */
static bool may_swap(void)
{
	return !cpu_is_in_hit() && (KERNEL_GUARDS_KRETPROBE_LOCKS || !in_nmi());
}

static void kretprobe_enter(struct return_probe *retp, struct pt_regs *regs)
{
	unsigned long return_address = *regs_return_slot(regs);
	unsigned int swaps = this_cpu_read(nr_swaps);

	if (!may_swap() || !gate_pass(&retp->rp.kp, regs))
		atomic_long_inc(&retp->skipped);
	else if (this_cpu_read(nr_swaps) == swaps)
		capture_missed(&retp->probe); /* the kernel has counted it */
	else
		swap_note(regs_return_slot(regs), return_address, retp);
	capture_passed(&retp->probe, retp->hook.ip + REL32_INSN_SIZE);
}

static void kretprobe_handle_hook(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				  struct ftrace_regs *fregs)
{
	struct quiet_irqs irqs;
	struct hook *hook;

	quiet_irq_save(&irqs);
	hook = hook_find(&return_hooks, ip, ops);
	if (hook)
		kretprobe_enter(container_of(hook, struct return_probe, hook),
				ftrace_get_regs(fregs));
	quiet_irq_restore(&irqs);
}

static struct hook_table return_hooks = { .func = kretprobe_handle_hook };

static int kretprobe_handle_call(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct kretprobe *rp = get_kretprobe(ri);
	struct call_data *data = (struct call_data *)ri->data;
	struct return_probe *retp;

	if (!rp)
		return 1; /* it is being unregistered */
	retp = container_of(rp, struct return_probe, rp);
	regs_args(regs, data->args);
	data->called_at = READ_ONCE(retp->probe.is_timed) ? own_read_clock() : 0;
	this_cpu_inc(nr_swaps);
	if (retp->armed.kp)
		capture_passed(&retp->probe, retp->armed.way_out);
	return 0;
}

static int kretprobe_handle_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	const struct call_data *data = (struct call_data *)ri->data;
	struct kretprobe *rp;
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	swap_forget(regs_return_slot(regs) - 1);
	rp = get_kretprobe(ri);
	if (unlikely(!rp)) {
		capture_abandon(&hit);
		return 0;
	}
	hit.probe = &container_of(rp, struct return_probe, rp)->probe;
	hit.args = data->args;
	hit.called_at = data->called_at;
	hit.way_out = kretprobe_return_address(ri);
	capture_return(&hit, regs);
	return 0;
}

static kprobe_pre_handler_t swap_return_address;

static int swap_if_safe(struct kprobe *kp, struct pt_regs *regs)
{
	if (may_swap())
		return swap_return_address(kp, regs);
	kp->nmissed++;
	return 0;
}

static int register_disabled(struct return_probe *retp)
{
	struct kretprobe *rp = &retp->rp;
	int err;

	rp->kp.addr = (kprobe_opcode_t *)retp->probe.site.insn;
	rp->kp.flags = KPROBE_FLAG_DISABLED;
	rp->entry_handler = kretprobe_handle_call;
	rp->handler = kretprobe_handle_return;
	rp->data_size = sizeof(struct call_data);
	rp->maxactive = retp->probe.maxactive;
	err = register_kretprobe(rp);
	if (!err && !KERNEL_GUARDS_KRETPROBE_LOCKS) {
		swap_return_address = rp->kp.pre_handler;
		rp->kp.pre_handler = swap_if_safe;
	}
	return err;
}

/* Whoever else is at the entry may have swapped the return address too. */
static bool kretprobe_is_shared(const struct probe *probe)
{
	return kprobe_has_company(&to_return_probe(probe)->rp.kp);
}

static bool kretprobe_suits(const struct probe *probe, const struct probe_config *config)
{
	return !config->needs_maxactive || probe->maxactive >= config->maxactive;
}

static int kretprobe_attach(struct probe *probe, struct refusal *why)
{
	struct return_probe *retp = to_return_probe(probe);
	int err = kprobe_get_switches(probe, why) ?: kprobe_refusal(register_disabled(retp), why);

	if (err)
		return err;
	probe->has_company = kretprobe_is_shared;
	if (uses_hook(probe))
		err = hook_add(&return_hooks, &retp->hook, probe->site.insn, why);
	else
		err = armed_begin(&retp->armed, probe, &retp->rp.kp, why);
	if (err)
		unregister_kretprobe(&retp->rp);
	return err;
}

static int kretprobe_settle(struct probe *probe, struct refusal *why)
{
	struct return_probe *retp = to_return_probe(probe);

	return retp->armed.kp ? armed_settle(&retp->armed, probe, why) : hook_arm(&retp->hook, why);
}

static void kretprobe_detach(struct list_head *probes)
{
	struct return_probe *retp;

	list_for_each_entry(retp, probes, probe.node)
		if (!retp->armed.kp)
			hook_disable(&retp->hook);
	list_for_each_entry(retp, probes, probe.node)
		if (retp->armed.kp)
			armed_end(&retp->armed);
		else
			hook_release(&retp->hook);
	capture_sync(); /* a hook may be on its way into a kretprobe */

	list_for_each_entry(retp, probes, probe.node)
		armed_retire(&retp->armed, &retp->rp);
	kprobes_unregister_retired();
	list_for_each_entry(retp, probes, probe.node) {
		armed_wait(&retp->armed);
		swaps_drop(retp);
	}
}

static unsigned long kretprobe_missed(const struct probe *probe)
{
	struct return_probe *retp = to_return_probe(probe);

	return READ_ONCE(retp->rp.kp.nmissed) + (unsigned int)READ_ONCE(retp->rp.nmissed) +
	       atomic_long_read(&retp->skipped);
}

const struct trigger_ops kretprobe_trigger = {
	.route = LBRCAP_ROUTE_KPROBE,
	.name = "kprobe",
	.kinds = BIT(LBRCAP_AT_RETURN),
	.size = sizeof(struct return_probe),
	.comes_after_return = true,
	.admit = kprobe_admit,
	.suits = kretprobe_suits,
	.attach = kretprobe_attach,
	.settle = kretprobe_settle,
	.detach = kretprobe_detach,
	.missed = kretprobe_missed,
};
