// SPDX-License-Identifier: GPL-2.0
/*
 * Every WARN that is reported comes to __warn(), and no BUG does. It began in one of five ways:
 *
 *	call warn_slowpath_*()			before Linux 4.12
 *	call printk(), and then ud2		in some kernels from 4.12 to 4.18
 *	call __warn_printk(), and then ud2	with a message
 *	ud2					without
 *	ud1					with a message, since Linux 6.19
 */
#include "capture/cpu.h"
#include "compat/panic.h"
#include "incident/lookout.h"
#include "incident/snapshot.h"
#include "incident/warn.h"

#define ARG_CALLER 2  /* of __warn(): the ud2, or the return address of the first call */
#define UD2_REACH  32 /* from the return address of __warn_printk() */

static void note_call(struct tap *tap, struct hit *hit)
{
	if (hit->kind == HIT_NORMAL)
		snapshot_take(hit, SNAPSHOT_WARN_CALL, hit_return_address(hit));
}

static void note_printk(struct tap *tap, struct hit *hit)
{
	if (hit->kind == HIT_NORMAL)
		snapshot_take(hit, SNAPSHOT_PRINTK_CALL, hit_return_address(hit));
}

static void note_bad_opcode(struct hit *hit, unsigned int regs_arg)
{
	unsigned long ip;

	if (hit->kind == HIT_NORMAL && hit_trapped_ip(hit, regs_arg, &ip))
		snapshot_take(hit, SNAPSHOT_BAD_OPCODE, ip);
}

static void note_report_bug(struct tap *tap, struct hit *hit)
{
	note_bad_opcode(hit, 1);
}

static void note_invalid_op(struct tap *tap, struct hit *hit)
{
	note_bad_opcode(hit, 0);
}

/* report_bug() has no hook, and a kprobe's trap there would waste what is left. */
static struct lookout beginnings[] = {
	{ PRINTK_BEFORE_WARN, LBRCAP_ROUTE_FTRACE, .tap.hit = note_printk },
	{ "warn_slowpath_null", .tap.hit = note_call },
	{ "warn_slowpath_fmt", .tap.hit = note_call },
	{ "warn_slowpath_fmt_taint", .tap.hit = note_call },
	{ "__warn_printk", .tap.hit = note_call },
	{ "do_invalid_op", .tap.hit = note_invalid_op },
	{ "report_bug", LBRCAP_ROUTE_BREAKPOINT, .is_fallback = true, .tap.hit = note_report_bug },
	{ "report_bug_entry", LBRCAP_ROUTE_BREAKPOINT, .tap.hit = note_report_bug },
};

const struct history *warn_history(struct hit *hit)
{
	const struct history *at_ud2;
	u64 args[LBRCAP_NR_ARGS];
	unsigned long caller;

	if (hit->recalled)
		return hit->recalled;
	hit_args(hit, args);
	caller = args[ARG_CALLER];
	at_ud2 = snapshot_recall(SNAPSHOT_BAD_OPCODE, caller, 0);
	hit->recalled = snapshot_recall(SNAPSHOT_WARN_CALL, caller, UD2_REACH);
	if (!hit->recalled) /* Any printk() leaves one, so it has to return to the ud2 itself. */
		hit->recalled = snapshot_recall(SNAPSHOT_PRINTK_CALL, caller, 0) ?: at_ud2;
	if (!hit->recalled)
		hit->recalled = snapshot_missing(caller);
	return hit->recalled;
}

/* Even if no user wants this WARN: the snapshot mustn't be taken for that of a later one. */
static void use_snapshot(struct tap *tap, struct hit *hit)
{
	if (hit->kind == HIT_NORMAL)
		warn_history(hit);
}

/* Linux 4.6 renamed it. */
static struct lookout reports[] = {
	{ "__warn", .tap.hit = use_snapshot },
	{ "warn_slowpath_common", .is_fallback = true, .tap.hit = use_snapshot },
};

static struct lookouts at_beginnings = LOOKOUTS(beginnings, true);
static struct lookouts at_report = LOOKOUTS(reports, false);

int warn_get(struct warn_user *user, struct tap *tap, bool needs_history, bool is_resident,
	     struct refusal *why)
{
	int err;

	if (needs_history) {
		if (branch_filter_is_narrow(branch_filter))
			return refuse(why, BAD_FILTER, -EOPNOTSUPP,
				      "only the filter \"any\" shows where a WARN begins");
		err = lookouts_get(&at_beginnings, is_resident, why);
		if (err)
			return err;
		user->has_lookouts = true;
	}
	err = lookouts_get(&at_report, is_resident, why);
	user->has_probe = !err;
	if (err)
		warn_put(user);
	else
		tap_open(tap, reports[0].tap.probe ?: reports[1].tap.probe);
	return err;
}

void warn_put(struct warn_user *user)
{
	if (user->has_probe)
		lookouts_put(&at_report);
	if (user->has_lookouts)
		lookouts_put(&at_beginnings);
	*user = (struct warn_user){};
}

void warn_exit(void)
{
	snapshots_free();
}
