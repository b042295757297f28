// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/ladder.h"
#include "compat/ftrace.h"
#include "compat/irqflags.h"
#include "probe/gate.h"
#include "probe/switches.h"

static unsigned int users;
static bool has_gate, has_ops, found_ftrace_off;
static unsigned long spare_hook;
static atomic_t kprobes_seen_off = ATOMIC_INIT(0);

static bool kprobes_are_on(void)
{
	struct quiet_irqs irqs;
	bool on;

	quiet_irq_save(&irqs);
	on = READ_ONCE(has_gate) && gate_pass(NULL, NULL);
	quiet_irq_restore(&irqs);
	return on;
}

static bool ftrace_is_on(void)
{
	return has_ops && text_opcode(spare_hook) == OPCODE_CALL;
}

void switches_look(void)
{
	if (!kprobes_are_on())
		atomic_inc(&kprobes_seen_off);
}

/* The write that turns kprobes on again finds them off, however short the pause has been. */
static void before_kprobes_switch(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				  struct ftrace_regs *fregs)
{
	switches_look();
}

/*
 * While ftrace is off, old kernels accept an ops and never call it. One that saves registers, as a
 * hook's and a kprobe's do, also leaves a stale flag, over which ftrace later warns and shuts
 * itself down until the next boot. This one saves none, so it is safe to try.
 */
static struct ftrace_ops watching_ops = {
	.func = before_kprobes_switch,
	.flags = FTRACE_OPS_NEEDS_FTRACE,
};

static void unwatch_ftrace(void)
{
	if (has_ops) {
		unregister_ftrace_function(&watching_ops);
		ftrace_wait_for_callbacks();
	}
	has_ops = false;
	ftrace_empty_filter(&watching_ops);
}

static void watch_ftrace(void)
{
	static unsigned long switch_hook;

	/* A kernel without debugfs has neither the function nor the switch. */
	if (!switch_hook)
		switch_hook = text_hook_by_name("write_enabled_file_bool");
	spare_hook = ladder_spare_hook();
	if (ftrace_set_filter_ip(&watching_ops, spare_hook, 0, 0))
		return;
	if (switch_hook)
		ftrace_set_filter_ip(&watching_ops, switch_hook, 0, 0);
	has_ops = !register_ftrace_function(&watching_ops);
	if (!ftrace_is_on())
		unwatch_ftrace();
}

void switches_begin_request(void)
{
	found_ftrace_off = false;
}

bool switches_found_ftrace_off(void)
{
	return found_ftrace_off;
}

int switches_refuse_ftrace(struct refusal *why)
{
	found_ftrace_off = true;
	return refuse(why, NO_ROUTE, -EOPNOTSUPP,
		      "ftrace is turned off; see the sysctl kernel.ftrace_enabled");
}

static int require_kprobes(struct refusal *why)
{
	int err = has_gate ? 0 : gate_register();

	if (err)
		return refuse(why, FAILED, err, "the kernel refused a kprobe (error %d)", err);
	WRITE_ONCE(has_gate, true);
	if (kprobes_are_on())
		return 0;
	return refuse(why, NO_ROUTE, -EOPNOTSUPP,
		      "kprobes are turned off; see kprobes/enabled in debugfs");
}

int switches_get(struct probe *probe, unsigned int needed, struct refusal *why)
{
	int err = needed & SWITCH_KPROBES ? require_kprobes(why) : 0;

	if (err)
		return err;
	if (needed & (SWITCH_FTRACE | SWITCH_HOOKS) && found_ftrace_off)
		return switches_refuse_ftrace(why);
	/* A hook that can insist on ftrace needs nobody to watch the switch. */
	if (needed & SWITCH_HOOKS && !FTRACE_OPS_NEEDS_FTRACE)
		needed |= SWITCH_FTRACE;
	if (!(needed & ~SWITCH_HOOKS))
		return 0;
	if (!has_ops)
		watch_ftrace();
	if (needed & SWITCH_FTRACE && !ftrace_is_on())
		return switches_refuse_ftrace(why);
	probe->switches = needed;
	probe->kprobes_seen_off = atomic_read(&kprobes_seen_off);
	users++;
	return 0;
}

void switches_put(struct probe *probe)
{
	if (probe->switches)
		users--;
	probe->switches = 0;
}

void switches_rest(void)
{
	if (users)
		return;
	if (has_ops)
		unwatch_ftrace();
	if (has_gate)
		gate_unregister();
	WRITE_ONCE(has_gate, false);
}

bool switches_were_off(const struct probe *probe)
{
	if (probe->switches & SWITCH_FTRACE && !ftrace_is_on())
		return true;
	return probe->switches & SWITCH_KPROBES &&
	       probe->kprobes_seen_off != atomic_read(&kprobes_seen_off);
}
