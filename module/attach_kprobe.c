// SPDX-License-Identifier: GPL-2.0
/* The route that reaches everything: a kprobe, or for a return a kretprobe. */
#include <linux/jiffies.h>

#include "attach.h"
#include "capture.h"
#include "compat/kprobes.h"

#define BATCH 64

struct kprobe_probe {
	struct probe probe;
	struct kretprobe rp; /* all but a return use only rp.kp */
	struct kprobe after_step;
	unsigned long way_out; /* 0 if the instruction is stepped */
	unsigned long attached_at;
};

static struct kprobe_probe *to_kprobe_probe(const struct probe *probe)
{
	return container_of((struct probe *)probe, struct kprobe_probe, probe);
}

static bool is_return(const struct probe *probe)
{
	return probe->site.at == LBRCAP_AT_RETURN;
}

static int handle_insn(struct kprobe *kp, struct pt_regs *regs)
{
	struct kprobe_probe *kpp = container_of(kp, struct kprobe_probe, rp.kp);
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	hit.probe = &kpp->probe;
	hit.regs = regs;
	hit.ip = (unsigned long)kp->addr;
	hit.way_out = kpp->way_out;
	capture(&hit);
	return 0;
}

static void handle_step(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
	capture_stepped(regs->ip);
}

static int handle_call(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct kretprobe *rp = get_kretprobe(ri);
	struct kprobe_probe *kpp;

	if (!rp)
		return 1; /* it is being unregistered */
	kpp = container_of(rp, struct kprobe_probe, rp);
	regs_args(regs, (u64 *)ri->data);
	capture_passed(&kpp->probe, kpp->way_out);
	return 0;
}

/*
 * Shows the taps the stack as it was just before the return, as a breakpoint does. The trampoline
 * has reused the return address's slot, which is lent for that and then put back.
 */
static noinline void capture_return(struct hit *hit, const struct pt_regs *after)
{
	struct pt_regs before = *after;
	unsigned long *slot = (unsigned long *)after->sp - 1, lent = *slot;

	before.sp = (unsigned long)slot;
	hit->regs = &before;
	*slot = hit->way_out;
	capture(hit);
	*slot = lent;
}

static int handle_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct kretprobe *rp;
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	rp = get_kretprobe(ri);
	if (unlikely(!rp)) {
		capture_abandon(&hit);
		return 0;
	}
	hit.probe = &container_of(rp, struct kprobe_probe, rp)->probe;
	hit.args = (const u64 *)ri->data;
	hit.ip = 0;
	hit.way_out = kretprobe_return_address(ri);
	capture_return(&hit, regs);
	return 0;
}

int kprobe_refusal(int err, struct refusal *why)
{
	switch (err) {
	case 0:
		return 0;
	case -EILSEQ:
		return refuse(why, MID_INSN, err,
			      "the kernel finds no instruction that starts at this address");
	case -EINVAL:
	case -ENOENT:
		return refuse(
			why, FORBIDDEN, -EINVAL,
			"the kernel allows no probe here: it isn't code, is blacklisted, or is patched at run time");
	case -ENOMEM:
		return refuse_memory(why);
	default:
		return refuse(why, FAILED, err, "the kernel refused a kprobe (error %d)", err);
	}
}

static kprobe_pre_handler_t hook_return;

static int hook_return_if_safe(struct kprobe *kp, struct pt_regs *regs)
{
	if (!in_nmi() && !capture_in_progress())
		return hook_return(kp, regs);
	kp->nmissed++;
	return 0;
}

static int attach_return(struct kretprobe *rp, unsigned int maxactive)
{
	int err;

	rp->entry_handler = handle_call;
	rp->handler = handle_return;
	rp->data_size = LBRCAP_NR_ARGS * sizeof(u64);
	rp->maxactive = maxactive;
	if (KERNEL_GUARDS_KRETPROBE_LOCKS)
		return register_kretprobe(rp);

	/* Here a kretprobe takes its locks even in an NMI or a hit on top of their holder. */
	rp->kp.flags = KPROBE_FLAG_DISABLED;
	err = register_kretprobe(rp);
	if (err)
		return err;
	hook_return = rp->kp.pre_handler;
	rp->kp.pre_handler = hook_return_if_safe;
	err = enable_kprobe(&rp->kp);
	if (err)
		unregister_kretprobe(rp);
	return err;
}

/* There a kprobe is a call. Anywhere else it is a trap, at least at first. */
static bool is_on_hook(const struct site *site)
{
	return IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) && site->traceable &&
	       site->at != LBRCAP_AT_OFFSET && !site_is_past_hook(site);
}

static int attach(struct probe *probe, struct refusal *why)
{
	const struct site *site = &probe->site;
	struct kprobe_probe *kpp = to_kprobe_probe(probe);

	if (site->handles_probes || !(site->takes_traps || is_on_hook(site)))
		return site_refuse_trap(why);
	if (IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) && is_on_hook(site) && ftrace_require_on(why))
		return -EOPNOTSUPP;
	kpp->attached_at = jiffies;
	kpp->rp.kp.addr = (kprobe_opcode_t *)probe->site.insn;
	if (is_return(probe))
		return kprobe_refusal(attach_return(&kpp->rp, probe->maxactive), why);
	kpp->rp.kp.pre_handler = handle_insn;
	return kprobe_refusal(register_kprobe(&kpp->rp.kp), why);
}

/* The bytes that a jump will replace, or 0 if the kprobe is to stay a trap. */
static unsigned int optimized_size(struct kprobe *kp)
{
	unsigned int size = 0;
	struct kprobe *other;

	/* The ring of kprobes on one address includes the kernel's own, which stands for all. */
	rcu_read_lock();
	list_for_each_entry_rcu(other, &kp->list, list)
		if (IS_ENABLED(CONFIG_OPTPROBES) && kprobe_optimized(other))
			size = container_of(other, struct optimized_kprobe, kp)->optinsn.size;
	rcu_read_unlock();
	return size;
}

/*
 * A kprobe is a call from ftrace's hook, a jump, or a trap. It becomes a jump only after a while,
 * and wastes many more entries until then. A trap needs a handler after its single step, which
 * would have kept it from becoming a jump.
 */
static int settle(struct probe *probe, struct refusal *why)
{
	struct kprobe_probe *kpp = to_kprobe_probe(probe);
	struct kprobe *kp = &kpp->rp.kp;
	unsigned long addr = (unsigned long)kp->addr;
	unsigned int size = optimized_size(kp);
	int opcode = site_opcode(addr), err;

	if (kprobe_ftrace(kp) ? opcode != OPCODE_CALL : !size && opcode != OPCODE_INT3)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "kprobes are turned off; see kprobes/enabled in debugfs");
	if (kprobe_ftrace(kp)) {
		kpp->way_out = addr + REL32_INSN_SIZE;
		return 0;
	}
	if (size) {
		kpp->way_out = addr + size;
		site_wait_for(addr, OPCODE_JUMP, kpp->attached_at);
		return 0;
	}
	probe->is_stepped = true;
	kpp->after_step = (struct kprobe){ .addr = kp->addr, .post_handler = handle_step };
	err = register_kprobe(&kpp->after_step);
	if (err)
		kpp->after_step.addr = NULL;
	return kprobe_refusal(err, why);
}

/* Each call to unregister waits for a grace period, however many it is given. */
static void detach(struct list_head *probes)
{
	static struct kretprobe *rps[BATCH];
	static struct kprobe *kps[2 * BATCH];
	unsigned int nr_rps = 0, nr_kps = 0;
	struct kprobe_probe *kpp;

	list_for_each_entry(kpp, probes, probe.node) {
		if (kpp->after_step.addr)
			kps[nr_kps++] = &kpp->after_step;
		if (is_return(&kpp->probe))
			rps[nr_rps++] = &kpp->rp;
		else
			kps[nr_kps++] = &kpp->rp.kp;

		if (nr_rps + nr_kps >= BATCH || list_is_last(&kpp->probe.node, probes)) {
			unregister_kretprobes(rps, nr_rps);
			unregister_kprobes(kps, nr_kps);
			nr_rps = nr_kps = 0;
		}
	}
}

static unsigned long missed(const struct probe *probe)
{
	const struct kretprobe *rp = &to_kprobe_probe(probe)->rp;

	return READ_ONCE(rp->kp.nmissed) + (unsigned int)READ_ONCE(rp->nmissed);
}

const struct route kprobe_route = {
	.id = LBRCAP_ROUTE_KPROBE,
	.name = "kprobe",
	.size = sizeof(struct kprobe_probe),
	.attach = attach,
	.settle = settle,
	.detach = detach,
	.missed = missed,
};
