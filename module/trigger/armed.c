// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>

#include "capture/capture.h"
#include "probe/site.h"
#include "probe/switches.h"
#include "trigger/armed.h"

#define BATCH	 256
#define MAX_RING 16 /* a ring that is just being formed has no end, and a hit can't wait for it */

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
	case -EBUSY:
		return refuse(
			why, NO_ROUTE, err,
			"a live patch or another tracer holds this instruction, and the kernel allows no kprobe beside it");
	default:
		return refuse(why, FAILED, err, "the kernel refused a kprobe (error %d)", err);
	}
}

/* The blacklist isn't exported, but it turns down a kprobe, even one that is never armed. */
int kprobe_ask_blacklist(const struct site *site, struct refusal *why)
{
	struct kprobe kp = { .addr = (void *)site->insn, .flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&kp);

	if (!err)
		unregister_kprobe(&kp);
	return err == -EINVAL || err == -ENOMEM ? kprobe_refusal(err, why) : 0;
}

int kprobe_admit(const struct site *site, const struct probe_config *config, struct refusal *why)
{
	return site_takes_kprobes(site) ? 0 : site_refuse(site, site->kprobe_hazard, why);
}

int kprobe_get_switches(struct probe *probe, struct refusal *why)
{
	unsigned int on_hook = site_is_on_hook(&probe->site) ? SWITCH_FTRACE : 0;

	return switches_get(probe, SWITCH_KPROBES | on_hook, why);
}

/* The ring of kprobes on one address includes the kernel's own, which stands for all. */
bool kprobe_has_company(const struct kprobe *kp)
{
	const struct list_head *node;
	unsigned int foreign = 0, length = 0;
	struct kprobe *other;

	if (kp->flags & KPROBE_FLAG_FTRACE && text_hook_is_shared((unsigned long)kp->addr))
		return true;
	for (node = READ_ONCE(kp->list.next); node != &kp->list; node = READ_ONCE(node->next)) {
		if (++length > MAX_RING)
			return true;
		other = list_entry(node, struct kprobe, list);
		foreign += other->pre_handler && !kprobe_disabled(other) &&
			   !overhead_is_own((unsigned long)other->pre_handler);
	}
	return foreign > 1;
}

bool kprobe_has_jprobe(const struct kprobe *kp)
{
	const struct list_head *node;
	unsigned int length = 0;

	for (node = READ_ONCE(kp->list.next); node != &kp->list; node = READ_ONCE(node->next))
		if (++length > MAX_RING || kprobe_is_jprobe(list_entry(node, struct kprobe, list)))
			return true;
	return false;
}

static void kprobe_handle_step(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
	capture_stepped(instruction_pointer(regs));
}

/* A trap needs a handler after its single step, which also keeps it from becoming a jump. */
static int stay_a_trap(struct armed *armed, struct probe *probe, struct refusal *why)
{
	int err;

	armed->after_step =
		(struct kprobe){ .addr = armed->kp->addr, .post_handler = kprobe_handle_step };
	err = register_kprobe(&armed->after_step);
	if (err)
		armed->after_step.addr = NULL;
	probe->is_stepped = !err;
	probe->may_be_jump = false;
	return kprobe_refusal(err, why);
}

/* Whether a jump at @addr would cover an instruction that another probe needs in place. */
static bool jump_would_cover(unsigned long addr)
{
	const unsigned long *insns;
	const struct probe *probe;
	unsigned int nr;

	list_for_each_entry(probe, &probes, node)
		for (nr = site_insns(&probe->site, &insns); nr--;)
			if (probe->trigger->in_debug_exception && text_jump_covers(addr, insns[nr]))
				return true;
	return false;
}

/* Kprobes on one hook hold it together. */
static bool hook_is_taken(const struct kprobe *kp)
{
	struct kprobe *other;
	bool is_armed = false;

	rcu_read_lock();
	list_for_each_entry_rcu(other, &kp->list, list)
		is_armed |= !kprobe_disabled(other);
	rcu_read_unlock();
	return !is_armed && text_hook_is_diverted((unsigned long)kp->addr);
}

int armed_begin(struct armed *armed, struct probe *probe, struct kprobe *kp, struct refusal *why)
{
	int err = 0;

	armed->kp = kp;
	armed->changed_at = jiffies;
	probe->may_be_jump = !kprobe_ftrace(kp);
	probe->blocks_patches = KPROBES_MAY_BLOCK_PATCHES && kprobe_ftrace(kp);
	if (KPROBES_MAY_FAIL_SILENTLY && kprobe_ftrace(kp) && hook_is_taken(kp))
		return kprobe_refusal(-EBUSY, why);
	if (probe->may_be_jump && jump_would_cover((unsigned long)kp->addr))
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
		text_wait_for(addr, OPCODE_JUMP, armed->changed_at);
	} else {
		/* A kernel that has chosen to jump back may never call the handler of a step. */
		armed->way_out = text_jump_back((unsigned long)armed->kp->ainsn.insn, addr);
		return probe->is_stepped ? 0 : stay_a_trap(armed, probe, why);
	}
	return 0;
}

/* On ftrace's hook this is the slow part of unregistering. */
void armed_end(struct armed *armed)
{
	armed->was_jump = optimized_size(armed->kp);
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
	if (armed->was_jump && text_opcode((unsigned long)armed->kp->addr) >= 0)
		text_wait_for((unsigned long)armed->kp->addr, armed->kp->opcode, armed->changed_at);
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

void armed_retire(struct armed *armed, struct kretprobe *rp)
{
	/* If another kprobe stays on the address, so does the jump. */
	if (armed->was_jump)
		armed->was_jump = armed->kp->list.next == armed->kp->list.prev;
	kprobe_retire(&armed->after_step);
	if (!rp) {
		kprobe_retire(armed->kp);
		return;
	}
	if (nr_rps == BATCH)
		kprobes_unregister_retired();
	retired_rps[nr_rps++] = rp;
}
