// SPDX-License-Identifier: GPL-2.0
/* A kprobe: the route that reaches any instruction. */
#include "armed.h"
#include "attach.h"
#include "capture.h"

struct kprobe_probe {
	struct probe probe;
	struct kprobe kp;
	struct armed armed;
};

static struct kprobe_probe *to_kprobe_probe(const struct probe *probe)
{
	return container_of((struct probe *)probe, struct kprobe_probe, probe);
}

static int handle_insn(struct kprobe *kp, struct pt_regs *regs)
{
	struct kprobe_probe *kpp = container_of(kp, struct kprobe_probe, kp);
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	hit.probe = &kpp->probe;
	hit.regs = regs;
	hit.ip = (unsigned long)kp->addr;
	hit.way_out = kpp->armed.way_out;
	capture(&hit);
	return 0;
}

static int attach(struct probe *probe, struct refusal *why)
{
	struct kprobe_probe *kpp = to_kprobe_probe(probe);
	int err;

	kpp->kp.addr = (kprobe_opcode_t *)probe->site.insn;
	kpp->kp.pre_handler = handle_insn;
	kpp->kp.flags = KPROBE_FLAG_DISABLED;
	err = kprobe_admit(probe, why) ?: kprobe_refusal(register_kprobe(&kpp->kp), why);
	if (err)
		return err;
	err = armed_begin(&kpp->armed, probe, &kpp->kp, why);
	if (err)
		unregister_kprobe(&kpp->kp);
	return err;
}

static int settle(struct probe *probe, struct refusal *why)
{
	return armed_settle(&to_kprobe_probe(probe)->armed, probe, why);
}

static void detach(struct list_head *probes)
{
	struct kprobe_probe *kpp;

	list_for_each_entry(kpp, probes, probe.node)
		armed_end(&kpp->armed);
	list_for_each_entry(kpp, probes, probe.node) {
		kprobe_retire(&kpp->armed.after_step);
		kprobe_retire(&kpp->kp);
	}
	kprobes_unregister_retired();
	list_for_each_entry(kpp, probes, probe.node)
		armed_wait(&kpp->armed);
}

static unsigned long missed(const struct probe *probe)
{
	return READ_ONCE(to_kprobe_probe(probe)->kp.nmissed);
}

static bool has_company(const struct probe *probe)
{
	return kprobe_has_company(&to_kprobe_probe(probe)->kp);
}

const struct route kprobe_route = {
	.id = LBRCAP_ROUTE_KPROBE,
	.name = "kprobe",
	.size = sizeof(struct kprobe_probe),
	.attach = attach,
	.settle = settle,
	.detach = detach,
	.missed = missed,
	.has_company = has_company,
};
