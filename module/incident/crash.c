// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing is printed until the kernel itself has printed, or is about to: what keeps printk() from
 * deadlocking there serves us too. All is printed before kdump starts.
 */
#include <linux/kdebug.h>
#include <linux/moduleparam.h>
#include <linux/ratelimit.h>

#include "capture/cpu.h"
#include "compat/panic.h"
#include "incident/crash.h"
#include "incident/lookout.h"
#include "incident/report.h"
#include "incident/snapshot.h"
#include "incident/warn.h"
#include "probe/keeper.h"

#define WARNS_A_MINUTE 5

static bool crash;
module_param(crash, bool, 0444);
MODULE_PARM_DESC(crash,
		 "log the branches before each WARN, oops and panic; slows every context switch");

static void report_warn(struct tap *tap, struct hit *hit)
{
	static DEFINE_RATELIMIT_STATE(limit, 60 * HZ, WARNS_A_MINUTE);

	if (hit->kind == HIT_NORMAL && ___ratelimit(&limit, KBUILD_MODNAME))
		report_history("warn", warn_history(hit));
}

static void note_page_fault(struct tap *tap, struct hit *hit)
{
	unsigned long ip;

	if (hit->kind == HIT_NORMAL && hit_trapped_ip(hit, 1, &ip))
		snapshot_take(hit, SNAPSHOT_PAGE_FAULT, ip);
	else if (hit->kind == HIT_UNSAFE)
		snapshot_drop(SNAPSHOT_PAGE_FAULT);
}

static void note_other_trap(struct tap *tap, struct hit *hit)
{
	unsigned long ip;

	if (hit->kind == HIT_NORMAL && hit_trapped_ip(hit, 0, &ip))
		snapshot_take(hit, SNAPSHOT_OTHER_TRAP, ip);
	else if (hit->kind == HIT_UNSAFE)
		snapshot_drop(SNAPSHOT_OTHER_TRAP);
}

/* A fault that the kernel fixes up or serves never comes here. */
static int report_oops(struct notifier_block *nb, unsigned long event, void *data)
{
	const struct die_args *args = data;
	enum snapshot_kind kind = SNAPSHOT_OTHER_TRAP;
	unsigned long ip;

	if (event != DIE_OOPS)
		return NOTIFY_DONE;
	/* The number of the trap is an old one, unless the kernel meant to send a signal. */
	if (strcmp(args->str, "Oops") == 0)
		kind = SNAPSHOT_PAGE_FAULT;
	else if (strcmp(args->str, "invalid opcode") == 0)
		kind = SNAPSHOT_BAD_OPCODE;
	ip = instruction_pointer(args->regs);
	report_history("oops", snapshot_recall(kind, ip, 0) ?: snapshot_missing(ip));
	return NOTIFY_DONE;
}

static int report_panic(struct notifier_block *nb, unsigned long event, void *data)
{
	const struct history *history = snapshot_recall(SNAPSHOT_PANIC_CALL, 0, ULONG_MAX);

	if (history)
		report_history("panic", history);
	return NOTIFY_DONE;
}

/* An old kernel keeps what an NMI prints aside, and moves it to the log just before kdump. */
static void note_panic(struct tap *tap, struct hit *hit)
{
	if (hit->kind != HIT_NORMAL)
		return;
	snapshot_take(hit, SNAPSHOT_PANIC_CALL, hit_return_address(hit));
	if (in_nmi())
		report_panic(NULL, 0, NULL);
}

/* With kdump the panic's notifiers don't run. */
static void report_before_kdump(struct tap *tap, struct hit *hit)
{
	if (hit->kind == HIT_NORMAL)
		report_panic(NULL, 0, NULL);
}

static struct lookout beginnings[] = {
	{ "page_fault_kernel", .is_tracepoint = true, .tap.hit = note_page_fault },
	{ "fixup_exception", .tap.hit = note_other_trap },
	{ "panic", .tap.hit = note_panic },
	{ "__crash_kexec", .tap.hit = report_before_kdump },
	{ "crash_kexec", .is_fallback = true, .tap.hit = report_before_kdump },
};

static struct lookouts at_beginnings = LOOKOUTS(beginnings, true);
static struct notifier_block oops_notifier = { .notifier_call = report_oops };
static struct notifier_block panic_notifier = { .notifier_call = report_panic,
						.priority = INT_MAX };
static struct tap warn_tap = { .hit = report_warn };
static struct warn_user warn_user;
static struct hold hold;

static int crash_attach(struct refusal *why)
{
	int err = keeper_get(&hold, BRANCH_DEFAULT, why);

	if (err)
		return err;
	err = lookouts_get(&at_beginnings, true, why);
	if (err)
		goto put_keepers;
	err = warn_get(&warn_user, &warn_tap, true, true, why);
	if (!err) {
		tap_start(&warn_tap);
		return 0;
	}
	lookouts_put(&at_beginnings);
	probes_reap();
put_keepers:
	keeper_put(&hold);
	return err;
}

int crash_init(void)
{
	struct refusal why = REFUSAL_INIT;
	int err;

	if (!crash)
		return 0;
	report_init();
	err = probes_allowed(&why) ?: attach_begin(&why);
	if (!err) {
		err = crash_attach(&why);
		attach_end();
	}
	if (err) {
		pr_err("crash=1: %s\n", why.text);
		return err;
	}
	register_die_notifier(&oops_notifier);
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return 0;
}

void crash_exit(void)
{
	if (!crash)
		return;
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	unregister_die_notifier(&oops_notifier);
	probes_lock();
	tap_close(&warn_tap);
	warn_put(&warn_user);
	lookouts_put(&at_beginnings);
	probes_reap();
	keeper_put(&hold);
	probes_unlock();
}
