// SPDX-License-Identifier: GPL-2.0
/* ftrace's hook: what a kprobe at an entry sits on, without the kprobe. */
#include "capture/capture.h"
#include "probe/switches.h"
#include "trigger/hook.h"
#include "trigger/trigger.h"

struct ftrace_probe {
	struct probe probe;
	struct hook hook;
};

static struct hook_table entry_hooks;

static void ftrace_handle_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				struct ftrace_regs *fregs)
{
	struct hit hit __uninitialized;
	struct hook *hook;

	capture_freeze(&hit);
	hook = hook_find(&entry_hooks, ip, ops);
	if (unlikely(!hook)) {
		capture_abandon(&hit);
		return;
	}
	hit.probe = &container_of(hook, struct ftrace_probe, hook)->probe;
	hit.regs = ftrace_get_regs(fregs);
	hit.ip = ip;
	hit.way_out = ip + REL32_INSN_SIZE;
	capture_hit(&hit);
}

static struct hook_table entry_hooks = { .func = ftrace_handle_entry };

static struct hook *hook_of(struct probe *probe)
{
	return &container_of(probe, struct ftrace_probe, probe)->hook;
}

static int ftrace_admit(const struct site *site, const struct probe_config *config,
			struct refusal *why)
{
	if (site->at != LBRCAP_AT_ENTRY)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace reaches only a function's entry");
	if (!site->traceable)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace has no hook in this function");
	return 0;
}

static int ftrace_attach(struct probe *probe, struct refusal *why)
{
	probe->has_company = hook_has_company;
	return switches_get(probe, SWITCH_HOOKS, why) ?:
		       hook_add(&entry_hooks, hook_of(probe), probe->site.insn, why);
}

static int ftrace_settle(struct probe *probe, struct refusal *why)
{
	return hook_arm(hook_of(probe), why);
}

static void ftrace_detach(struct list_head *probes)
{
	struct probe *probe;

	list_for_each_entry(probe, probes, node)
		hook_disable(hook_of(probe));
	list_for_each_entry(probe, probes, node)
		hook_release(hook_of(probe));
}

const struct trigger_ops ftrace_trigger = {
	.route = LBRCAP_ROUTE_FTRACE,
	.name = "ftrace",
	.kinds = KINDS_IN_CODE,
	.size = sizeof(struct ftrace_probe),
	.admit = ftrace_admit,
	.attach = ftrace_attach,
	.settle = ftrace_settle,
	.detach = ftrace_detach,
};
