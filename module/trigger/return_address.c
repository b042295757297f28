// SPDX-License-Identifier: GPL-2.0
/*
 * A breakpoint on the address that a call will return to. It catches a return that a function's own
 * instructions can't show, as after a tail call, and wastes only the return itself.
 *
 * ftrace's hook notes each wanted call. One debug register serves all sites: it points at the
 * return address of the running task's innermost call, and is moved at each context switch. So
 * other tasks take no trap. A call whose breakpoint may have been away counts as missed.
 */
#include <linux/hardirq.h>

#include "arch/x86/ladder.h"
#include "arch/x86/regs.h"
#include "base/ksym.h"
#include "base/own.h"
#include "capture/cpu.h"
#include "compat/irqflags.h"
#include "compat/kprobes.h"
#include "compat/tracepoint.h"
#include "probe/site.h"
#include "probe/switches.h"
#include "trigger/armed.h"
#include "trigger/debugreg.h"
#include "trigger/hook.h"
#include "trigger/pending.h"
#include "trigger/trigger.h"

struct address_probe {
	struct probe probe;
	struct hook hook;
	atomic_long_t missed;
};

static struct hook_table call_hooks;
static struct debugreg breakpoint;
static unsigned long resting_place; /* of the breakpoint: code that never runs */
static DEFINE_PER_CPU(bool, is_set);
static unsigned int users;

static struct address_probe *to_address_probe(const struct probe *probe)
{
	return container_of((struct probe *)probe, struct address_probe, probe);
}

/* Returns the address that it had, or 0 if it can't be moved. */
static unsigned long await(const struct pending_call *call)
{
	this_cpu_write(is_set, !!call);
	return debugreg_move(&breakpoint, call ? call->return_address : resting_place);
}

static void miss_all(struct pending_call *call)
{
	struct probe *probe;

	for (; call; call = pending_pop(call)) {
		probe = READ_ONCE(call->probe);
		if (probe)
			atomic_long_inc(&to_address_probe(probe)->missed);
	}
}

static bool is_wanted(struct probe *probe, struct pt_regs *regs)
{
	struct tap *tap;
	struct hit hit __uninitialized;

	hit.regs = regs;
	hit.kind = rcu_is_watching() ? HIT_NORMAL : HIT_UNSAFE;
	hlist_for_each_entry_rcu_notrace(tap, &probe->taps, started)
		if (tap->order(tap, &hit))
			return true;
	return false;
}

static bool begin_call(struct probe *probe, struct pt_regs *regs)
{
	u64 now = READ_ONCE(probe->is_timed) ? own_read_clock() : 0;
	struct pending_call *call = pending_push();
	unsigned long awaited;

	if (!call)
		return false;
	WRITE_ONCE(call->probe, probe);
	call->return_address = *regs_return_slot(regs);
	call->sp = (unsigned long)(regs_return_slot(regs) + 1);
	call->called_at = now;
	regs_args(regs, call->args);

	awaited = await(call);
	if (awaited && (!call->outer || call->outer->return_address == awaited))
		return true;
	miss_all(pending_pop(call));
	await(NULL);
	return false;
}

static void handle_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);
	struct address_probe *ap;
	struct quiet_irqs irqs;
	struct hook *hook;

	quiet_irq_save(&irqs);
	hook = hook_find(&call_hooks, ip, ops);
	if (hook && !cpu_is_in_hit()) {
		ap = container_of(hook, struct address_probe, hook);
		if (is_wanted(&ap->probe, regs) &&
		    (in_nmi() || !rcu_is_watching() || !begin_call(&ap->probe, regs)))
			atomic_long_inc(&ap->missed);
		capture_passed(&ap->probe, ip + REL32_INSN_SIZE);
	}
	quiet_irq_restore(&irqs);
}

static struct hook_table call_hooks = { .func = handle_call };

/* Another pass over the same address, as by a recursive call that isn't awaited, is deeper. */
static bool has_returned(const struct pending_call *call, struct pt_regs *regs)
{
	return call && call->sp == regs->sp && call->return_address == instruction_pointer(regs);
}

/* After a tail call from one site to another, both return at once. The first has the history. */
static void handle_return(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct hit hit __uninitialized;
	struct pending_call *call;

	debugreg_freeze(&hit, event, regs);
	for (call = pending_innermost(current); has_returned(call, regs);
	     call = pending_pop(call)) {
		hit.probe = READ_ONCE(call->probe);
		if (!hit.probe)
			continue;
		hit.args = call->args;
		hit.called_at = call->called_at;
		capture_return(&hit, regs);
		if (!has_returned(call->outer, regs)) {
			await(pending_pop(call));
			return;
		}
		debugreg_freeze(&hit, event, regs);
	}
	await(call);
	capture_abandon(&hit);
	capture_stepped(instruction_pointer(regs));
}

static void switch_tasks(bool is_preempted, struct task_struct *prev, struct task_struct *next)
{
	struct pending_call *leaving = pending_innermost(prev), *coming = pending_innermost(next);
	unsigned long awaited;

	if (!coming && !leaving && !this_cpu_read(is_set))
		return;
	awaited = await(coming);
	if (!awaited)
		miss_all(coming);
	if (leaving && !is_preempted && current_is_dead())
		while ((leaving = pending_pop(leaving)))
			;
	else if (leaving && leaving->return_address != awaited)
		miss_all(leaving);
}

DEFINE_SWITCH_PROBE(handle_switch, switch_tasks)

static int start(struct refusal *why)
{
	struct debugreg_use use = { 0, HW_BREAKPOINT_X, sizeof(long), handle_return };
	int err = debugregs_check_room(1, why);

	if (err)
		return err;
	if (pending_init())
		return refuse_memory(why);
	use.addr = resting_place = ladder_spare_hook();
	err = debugreg_open(&breakpoint, NULL, &use, why);
	if (err)
		goto free;
	err = tracepoint_probe_register(tracepoint_named("sched_switch"), handle_switch, NULL);
	if (!err)
		return 0;
	refusal_set(why, LBRCAP_REASON_FAILED, "the kernel refused a tracepoint (error %d)", err);
	debugreg_close(&breakpoint);
free:
	pending_free();
	return err;
}

static void stop(void)
{
	tracepoint_remove(tracepoint_named("sched_switch"), handle_switch, NULL);
	capture_sync(); /* it runs with interrupts off, as the hooks do */
	debugreg_close(&breakpoint);
	pending_free();
}

bool return_address_is_in_use(void)
{
	return users;
}

static bool is_system_call(const struct site *site)
{
	struct symbol symbol;

	return symbol_find(&symbol, site->addr) && !symbol.module &&
	       (strstarts(symbol.name, "__x64_sys_") || strstarts(symbol.name, "__ia32_sys_") ||
		strncasecmp(symbol.name, "sys_", strlen("sys_")) == 0);
}

/* None of them has a part in handling a trap. */
static bool has_plain_callers(const struct site *site)
{
	return is_system_call(site) || ladder_has(site->addr);
}

/*
 * The CPU's state after a return is that of the traceable function which has returned. But where
 * the kernel leaves breakpoints on while it handles one, the caller may have a part in that.
 */
static int address_admit(const struct site *site, const struct probe_config *config,
			 struct refusal *why)
{
	if (site->breakpoint_hazard)
		return site_refuse(site, site->breakpoint_hazard, why);
	if (!site->traceable || !tracepoint_named("sched_switch") ||
	    !(KERNEL_GUARDS_DEBUG_EXCEPTIONS || has_plain_callers(site)))
		return refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "a breakpoint can't follow the calls of this function");
	return 0;
}

static bool address_suits(const struct probe *probe, const struct probe_config *config)
{
	return config->names_tasks && !config->needs_maxactive;
}

/* A glob's sites call each other, and each trap would use up the history of the next. */
static unsigned int address_offer(const struct site *site, const struct probe_config *config,
				  struct site places[TRIGGER_MAX_OFFERS])
{
	return address_suits(NULL, config) && !site->is_optional && config->needs_history &&
	       !branch_filter_is_narrow(branch_filter) && lbr_may_stop_at_debug();
}

/* A blacklisted function may have a hook, and yet run while a trap is being handled. */
static int address_attach(struct probe *probe, struct refusal *why)
{
	int err = has_plain_callers(&probe->site) ? 0 : kprobe_ask_blacklist(&probe->site, why);

	if (!err)
		err = switches_get(probe, SWITCH_HOOKS, why);
	probe->has_company = hook_has_company;
	if (!err && !users)
		err = start(why);
	if (err)
		return err;
	err = hook_add(&call_hooks, &to_address_probe(probe)->hook, probe->site.insn, why);
	if (!err)
		users++;
	else if (!users)
		stop();
	return err;
}

static int address_settle(struct probe *probe, struct refusal *why)
{
	return hook_arm(&to_address_probe(probe)->hook, why);
}

static void address_detach(struct list_head *probes)
{
	struct address_probe *ap;

	list_for_each_entry(ap, probes, probe.node)
		hook_disable(&ap->hook);
	list_for_each_entry(ap, probes, probe.node) {
		hook_release(&ap->hook);
		if (!--users)
			stop();
	}
}

static unsigned long address_missed(const struct probe *probe)
{
	return atomic_long_read(&to_address_probe(probe)->missed);
}

const struct trigger_ops return_address_trigger = {
	.route = LBRCAP_ROUTE_BREAKPOINT,
	.name = "breakpoint",
	.kinds = BIT(LBRCAP_AT_RETURN),
	.size = sizeof(struct address_probe),
	.in_debug_exception = true,
	.comes_after_return = true,
	.admit = address_admit,
	.offer = address_offer,
	.suits = address_suits,
	.attach = address_attach,
	.settle = address_settle,
	.retire = pending_abandon,
	.detach = address_detach,
	.missed = address_missed,
};
