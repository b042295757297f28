// SPDX-License-Identifier: GPL-2.0
/* ftrace's hook: what a kprobe at an entry sits on, without the kprobe. */
#include "attach.h"
#include "capture.h"
#include "hook.h"

struct ftrace_probe {
	struct probe probe;
	struct hook hook;
};

static struct hook_table entry_hooks;

static void handle_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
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
	capture(&hit);
}

static struct hook_table entry_hooks = { .func = handle_entry };

static struct hook *hook_of(struct probe *probe)
{
	return &container_of(probe, struct ftrace_probe, probe)->hook;
}

static int attach(struct probe *probe, struct refusal *why)
{
	if (probe->site.at != LBRCAP_AT_ENTRY)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace reaches only a function's entry");
	if (!probe->site.traceable)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace has no hook in this function");
	/* A hook that can insist on ftrace needs nobody to watch the switch. */
	return switches_get(&probe->switches, FTRACE_OPS_NEEDS_FTRACE ? 0 : SWITCH_FTRACE, why) ?:
		       hook_add(&entry_hooks, hook_of(probe), probe->site.insn, why);
}

static int settle(struct probe *probe, struct refusal *why)
{
	return hook_arm(hook_of(probe), why);
}

static void detach(struct list_head *probes)
{
	struct probe *probe;

	list_for_each_entry(probe, probes, node)
		hook_disable(hook_of(probe));
	list_for_each_entry(probe, probes, node)
		hook_release(hook_of(probe));
}

static bool has_company(const struct probe *probe)
{
	return site_hook_is_shared(probe->site.insn);
}

const struct route ftrace_route = {
	.id = LBRCAP_ROUTE_FTRACE,
	.name = "ftrace",
	.size = sizeof(struct ftrace_probe),
	.attach = attach,
	.settle = settle,
	.detach = detach,
	.has_company = has_company,
};
