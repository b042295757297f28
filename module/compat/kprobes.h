/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_KPROBES_H
#define LBRCAP_COMPAT_KPROBES_H

#include <linux/hardirq.h>
#include <linux/kprobes.h>

#define KERNEL_HAS_KPROBE_BLACKLIST    IS_ENABLED(HAVE_KPROBE_BLACKLIST)
#define KERNEL_GUARDS_KRETPROBE_LOCKS  IS_ENABLED(HAVE_KPROBE_BUSY)
#define KERNEL_GUARDS_DEBUG_EXCEPTIONS IS_ENABLED(HAVE_LOCAL_DB_SAVE)

#ifndef HAVE_GET_KRETPROBE
#define get_kretprobe(ri) ((ri)->rp)
#endif

static inline unsigned long kretprobe_return_address(const struct kretprobe_instance *ri)
{
#ifdef HAVE_RETHOOK
	return ri->node.ret_addr;
#else
	return (unsigned long)ri->ret_addr;
#endif
}

#endif
