// SPDX-License-Identifier: GPL-2.0
/*
 * An ftrace_ops of our own: the hook that an entry's kprobe sits on, without the kprobe. One ops
 * serves every probe, since the kernel takes a grace period to unregister each.
 */
#include <linux/rculist.h>

#include "attach.h"
#include "capture.h"
#include "compat/ftrace.h"
#include "selftest_path.h"

#define NR_BUCKETS 1024

struct ftrace_probe {
	struct probe probe;
	struct hlist_node node;
};

static struct hlist_head buckets[NR_BUCKETS];
static unsigned int nr_probes;
static bool registered;

static __always_inline struct hlist_head *bucket_of(unsigned long ip)
{
	return &buckets[(ip >> 4) % NR_BUCKETS]; /* functions are aligned */
}

static void handle_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs)
{
	struct ftrace_probe *fp;
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	hlist_for_each_entry_rcu_notrace(fp, bucket_of(ip), node) {
		if (likely(fp->probe.site.insn == ip)) {
			hit.probe = &fp->probe;
			hit.regs = ftrace_get_regs(fregs);
			hit.ip = ip;
			hit.way_out = ip + REL32_INSN_SIZE;
			capture(&hit);
			return;
		}
	}
	capture_abandon(&hit);
}

/* ftrace's guards against recursion and a sleeping RCU cost entries; capture() has its own. */
static struct ftrace_ops ops = {
	.func = handle_entry,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_UNGUARDED | FTRACE_OPS_NEEDS_FTRACE,
};

static int refuse_ftrace_off(struct refusal *why)
{
	return refuse(why, NO_ROUTE, -EOPNOTSUPP,
		      "ftrace is turned off; see the sysctl kernel.ftrace_enabled");
}

static void do_nothing(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *fregs)
{
}

/*
 * While ftrace is off, an ops that saves registers, as ours and a kprobe's do, is accepted and
 * never called. It also leaves a stale flag, over which ftrace later warns and shuts itself down
 * until the next boot. The sysctl isn't exported, so this tries a harmless ops on the self-test.
 */
int ftrace_require_on(struct refusal *why)
{
	static struct ftrace_ops canary = { .func = do_nothing };
	static unsigned long seen_on;
	unsigned long hook = selftest_spare_hook();

	if (seen_on != probes_lock_turn && !ftrace_set_filter_ip(&canary, hook, 0, 0)) {
		if (!register_ftrace_function(&canary)) {
			if (site_opcode(hook) == OPCODE_CALL)
				seen_on = probes_lock_turn;
			unregister_ftrace_function(&canary);
			ftrace_wait_for_callbacks();
		}
		ftrace_set_filter(&canary, NULL, 0, 1);
	}
	return seen_on == probes_lock_turn ? 0 : refuse_ftrace_off(why);
}

static int attach(struct probe *probe, struct refusal *why)
{
	struct ftrace_probe *fp = container_of(probe, struct ftrace_probe, probe);
	int err;

	if (probe->site.at != LBRCAP_AT_ENTRY)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace reaches only a function's entry");

	err = probe->site.traceable ? ftrace_set_filter_ip(&ops, probe->site.insn, 0, 0) : -EINVAL;
	if (err == -ENOMEM)
		return refuse_memory(why);
	if (err)
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace has no hook in this function");
	hlist_add_head_rcu(&fp->node, bucket_of(probe->site.insn));
	nr_probes++;
	return 0;
}

/* The filter holds this probe's address. With an empty one, the ops would trace every function. */
static int settle(struct probe *probe, struct refusal *why)
{
	int err;

	if (registered)
		return 0;
	err = FTRACE_OPS_NEEDS_FTRACE ? 0 : ftrace_require_on(why);
	if (err)
		return err;
	err = register_ftrace_function(&ops);
	registered = !err;
	if (err == -EBUSY)
		return refuse_ftrace_off(why);
	return err ? refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace refused (error %d)", err) : 0;
}

static void detach(struct list_head *probes)
{
	struct ftrace_probe *fp;

	list_for_each_entry(fp, probes, probe.node) {
		hlist_del_rcu(&fp->node);
		nr_probes--;
	}
	if (nr_probes) {
		/* An address that this fails to remove finds no probe, until the reset below. */
		list_for_each_entry(fp, probes, probe.node)
			ftrace_set_filter_ip(&ops, fp->probe.site.insn, 1, 0);
		return;
	}
	if (registered) {
		unregister_ftrace_function(&ops);
		ftrace_wait_for_callbacks();
	}
	registered = false;
	ftrace_set_filter(&ops, NULL, 0, 1);
}

const struct route ftrace_route = {
	.id = LBRCAP_ROUTE_FTRACE,
	.name = "ftrace",
	.size = sizeof(struct ftrace_probe),
	.attach = attach,
	.settle = settle,
	.detach = detach,
};
