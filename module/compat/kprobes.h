/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_KPROBES_H
#define LBRCAP_COMPAT_KPROBES_H

#include <linux/context_tracking.h>
#include <linux/hardirq.h>
#include <linux/kprobes.h>
#include <linux/security.h>

#define KERNEL_BLACKLISTS_NOINSTR      IS_ENABLED(HAVE_NOINSTR_BLACKLIST)
#define KERNEL_POOLS_INSTANCES_PER_CPU IS_ENABLED(HAVE_OBJPOOL)
#define KERNEL_GUARDS_KRETPROBE_LOCKS  IS_ENABLED(HAVE_KPROBE_BUSY)
#define KERNEL_GUARDS_DEBUG_EXCEPTIONS IS_ENABLED(HAVE_LOCAL_DB_SAVE)
#define KERNEL_STEPS_KPROBES_BY_INT3   IS_ENABLED(HAVE_KPROBE_STEPS_BY_INT3)
#define KERNEL_HAS_JPROBES	       IS_ENABLED(HAVE_JPROBES)

/*
 * Before Linux 5.4 a kprobe on ftrace's hook and a live patch of that function exclude each other.
 * Before 4.16 the kprobe that comes second only warns, and never fires. No header shows either
 * change, so these go by the next ones that do.
 */
#define KPROBES_MAY_BLOCK_PATCHES (!IS_ENABLED(HAVE_FTRACE_PERMANENT))
#define KPROBES_MAY_FAIL_SILENTLY (KPROBES_MAY_BLOCK_PATCHES && KERNEL_HAS_JPROBES)

#ifdef HAVE_JPROBES
#define kprobe_is_jprobe(kp) ((kp)->break_handler)
#else
#define kprobe_is_jprobe(kp) false
#endif

#ifndef HAVE_GET_KRETPROBE
#define get_kretprobe(ri) ((ri)->rp)
#endif

/*
 * With nohz_full, RHEL 7 begins each trap by leaving user context, through ordinary functions and
 * with no guard. A trap in any of those on the way in from user space never ends.
 */
static inline bool kernel_traps_recurse(void)
{
#if !defined(HAVE_KPROBE_BLACKLIST) && defined(CONFIG_CONTEXT_TRACKING)
	return context_tracking_is_enabled();
#else
	return false;
#endif
}

static inline unsigned long kretprobe_return_address(const struct kretprobe_instance *ri)
{
#ifdef HAVE_RETHOOK
	return ri->node.ret_addr;
#else
	return (unsigned long)ri->ret_addr;
#endif
}

/*
 * Before Linux 5.4 each vendor had its own lockdown. RHEL's allows kprobes. Debian's, and some of
 * Ubuntu's, refuse one before they look at it.
 */
static inline bool kprobes_locked_down(void)
{
	struct kprobe nowhere = {};

#ifdef HAVE_LOCKED_DOWN
	if (security_locked_down(LOCKDOWN_KPROBES))
		return true;
#endif
	return register_kprobe(&nowhere) == -EPERM;
}

#endif
