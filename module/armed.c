// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>

#include "armed.h"
#include "attach.h"
#include "capture.h"
#include "path.h"

#define BATCH 256

static struct kprobe *retired_kps[BATCH];
static struct kretprobe *retired_rps[BATCH];
static unsigned int nr_kps, nr_rps;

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

int kprobe_admit(struct probe *probe, struct refusal *why)
{
	const struct site *site = &probe->site;

	if (!site_takes_kprobes(site))
		return site_refuse(site, site->kprobe_hazard, why);
	return switches_get(&probe->switches,
			    SWITCH_KPROBES | (site_is_on_hook(site) ? SWITCH_FTRACE : 0), why);
}

/* The ring of kprobes on one address includes the kernel's own, which stands for all. */
bool kprobe_has_company(const struct kprobe *kp)
{
	const struct list_head *node;
	unsigned int foreign = 0;
	struct kprobe *other;

	if (kp->flags & KPROBE_FLAG_FTRACE && site_hook_is_shared((unsigned long)kp->addr))
		return true;
	for (node = READ_ONCE(kp->list.next); node != &kp->list; node = READ_ONCE(node->next)) {
		other = list_entry(node, struct kprobe, list);
		foreign += other->pre_handler && !kprobe_disabled(other) &&
			   !path_is_own((unsigned long)other->pre_handler);
	}
	return foreign > 1;
}

static void handle_step(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
	capture_stepped(regs->ip);
}

/* A trap needs a handler after its single step, which also keeps it from becoming a jump. */
static int stay_a_trap(struct armed *armed, struct probe *probe, struct refusal *why)
{
	int err;

	armed->after_step = (struct kprobe){ .addr = armed->kp->addr, .post_handler = handle_step };
	err = register_kprobe(&armed->after_step);
	if (err)
		armed->after_step.addr = NULL;
	probe->is_stepped = !err;
	return kprobe_refusal(err, why);
}

int armed_begin(struct armed *armed, struct probe *probe, struct kprobe *kp, struct refusal *why)
{
	int err = 0;

	armed->kp = kp;
	armed->changed_at = jiffies;
	if (!kprobe_ftrace(kp) &&
	    breakpoint_within((unsigned long)kp->addr + 1, REL32_INSN_SIZE - 1))
		err = stay_a_trap(armed, probe, why);
	if (!err)
		err = kprobe_refusal(enable_kprobe(kp), why);
	if (err && probe->is_stepped)
		unregister_kprobe(&armed->after_step);
	return err;
}

/* The bytes that a jump will replace, or 0 if the kprobe is to stay a trap. */
static unsigned int optimized_size(struct kprobe *kp)
{
	unsigned int size = 0;
	struct kprobe *other;

	rcu_read_lock();
	list_for_each_entry_rcu(other, &kp->list, list)
		if (IS_ENABLED(CONFIG_OPTPROBES) && kprobe_optimized(other))
			size = container_of(other, struct optimized_kprobe, kp)->optinsn.size;
	rcu_read_unlock();
	return size;
}

/*
 * Where it can, the kernel follows its copy of the instruction with a jump back, in place of a
 * single step. Some kernels decide that once, and then never call a later handler after the step.
 */
static unsigned long boosted_way_out(const struct kprobe *kp)
{
	unsigned long copy = (unsigned long)kp->ainsn.insn, addr = (unsigned long)kp->addr, size;

	for (size = 1; size + REL32_INSN_SIZE <= MAX_INSN_SIZE; size++)
		if (site_opcode(copy + size) == OPCODE_JUMP &&
		    site_detour(copy + size) == addr + size)
			return addr + size;
	return 0;
}

/*
 * A kprobe is a call from ftrace's hook, a jump, or a trap. It becomes a jump only after a while,
 * and wastes many more entries until then.
 */
int armed_settle(struct armed *armed, struct probe *probe, struct refusal *why)
{
	unsigned long addr = (unsigned long)armed->kp->addr;
	unsigned int size = optimized_size(armed->kp);

	if (kprobe_ftrace(armed->kp)) {
		armed->way_out = addr + REL32_INSN_SIZE;
	} else if (size) {
		armed->way_out = addr + size;
		site_wait_for(addr, OPCODE_JUMP, armed->changed_at);
	} else {
		armed->way_out = boosted_way_out(armed->kp);
		return probe->is_stepped ? 0 : stay_a_trap(armed, probe, why);
	}
	return 0;
}

/* On ftrace's hook this is the slow part of unregistering. */
void armed_end(struct armed *armed)
{
	armed->was_jump = optimized_size(armed->kp) && armed->kp->list.next == armed->kp->list.prev;
	disable_kprobe(armed->kp);
	armed->changed_at = jiffies;
	probes_yield();
}

/*
 * The kernel takes a jump out only after a while. Until then it covers other instructions, and if
 * its module is unloaded first, it stays in the kernel's table and spoils that address for good.
 */
void armed_wait(const struct armed *armed)
{
	if (armed->was_jump && site_opcode((unsigned long)armed->kp->addr) >= 0)
		site_wait_for((unsigned long)armed->kp->addr, armed->kp->opcode, armed->changed_at);
}

void kprobes_unregister_retired(void)
{
	unregister_kretprobes(retired_rps, nr_rps);
	unregister_kprobes(retired_kps, nr_kps);
	nr_rps = nr_kps = 0;
}

void kprobe_retire(struct kprobe *kp)
{
	if (nr_kps == BATCH)
		kprobes_unregister_retired();
	if (kp->addr)
		retired_kps[nr_kps++] = kp;
}

void kretprobe_retire(struct kretprobe *rp)
{
	if (nr_rps == BATCH)
		kprobes_unregister_retired();
	retired_rps[nr_rps++] = rp;
}
