// SPDX-License-Identifier: GPL-2.0
/* A kprobe: the trigger that reaches any instruction. */
#include "capture/capture.h"
#include "probe/site.h"
#include "trigger/armed.h"
#include "trigger/trigger.h"

struct kprobe_probe {
	struct probe probe;
	struct kprobe kp;
	struct armed armed;
};

static struct kprobe_probe *to_kprobe_probe(const struct probe *probe)
{
	return container_of((struct probe *)probe, struct kprobe_probe, probe);
}

static int kprobe_handle_insn(struct kprobe *kp, struct pt_regs *regs)
{
	struct kprobe_probe *kpp = container_of(kp, struct kprobe_probe, kp);
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	hit.probe = &kpp->probe;
	hit.regs = regs;
	hit.ip = (unsigned long)kp->addr;
	hit.way_out = kpp->armed.way_out;
	capture_hit(&hit);
	return 0;
}

static bool kprobe_is_shared(const struct probe *probe)
{
	return kprobe_has_company(&to_kprobe_probe(probe)->kp);
}

/* Past ftrace's hook a kprobe can be a plain jump, whose way in may be shorter. */
static unsigned int kprobe_offer(const struct site *site, const struct probe_config *config,
				 struct site places[TRIGGER_MAX_OFFERS])
{
	places[1] = *site;
	return config->needs_history && site_step_past_hook(&places[0]) ? 2 : 1;
}

static enum lbrcap_at kprobe_stand_in(const struct site *site)
{
	return site->traceable && !site_is_past_hook(site) ? site->at : LBRCAP_AT_OFFSET;
}

static int kprobe_attach(struct probe *probe, struct refusal *why)
{
	struct kprobe_probe *kpp = to_kprobe_probe(probe);
	int err;

	kpp->kp.addr = (kprobe_opcode_t *)probe->site.insn;
	kpp->kp.pre_handler = kprobe_handle_insn;
	kpp->kp.flags = KPROBE_FLAG_DISABLED;
	probe->has_company = kprobe_is_shared;
	err = kprobe_get_switches(probe, why) ?: kprobe_refusal(register_kprobe(&kpp->kp), why);
	if (err)
		return err;
	err = armed_begin(&kpp->armed, probe, &kpp->kp, why);
	if (err)
		unregister_kprobe(&kpp->kp);
	return err;
}

static int kprobe_settle(struct probe *probe, struct refusal *why)
{
	return armed_settle(&to_kprobe_probe(probe)->armed, probe, why);
}

static void kprobe_detach(struct list_head *probes)
{
	struct kprobe_probe *kpp;

	list_for_each_entry(kpp, probes, probe.node)
		armed_end(&kpp->armed);
	list_for_each_entry(kpp, probes, probe.node)
		armed_retire(&kpp->armed, NULL);
	kprobes_unregister_retired();
	list_for_each_entry(kpp, probes, probe.node)
		armed_wait(&kpp->armed);
}

static unsigned long kprobe_missed(const struct probe *probe)
{
	return READ_ONCE(to_kprobe_probe(probe)->kp.nmissed);
}

const struct trigger_ops kprobe_trigger = {
	.route = LBRCAP_ROUTE_KPROBE,
	.name = "kprobe",
	.kinds = BIT(LBRCAP_AT_ENTRY) | BIT(LBRCAP_AT_OFFSET),
	.size = sizeof(struct kprobe_probe),
	.admit = kprobe_admit,
	.offer = kprobe_offer,
	.stand_in = kprobe_stand_in,
	.attach = kprobe_attach,
	.settle = kprobe_settle,
	.detach = kprobe_detach,
	.missed = kprobe_missed,
};
