/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_PANIC_H
#define LBRCAP_COMPAT_PANIC_H

#include <linux/bug.h>
#include <linux/notifier.h>

/* Kernels from 4.12 to 4.18 begin some WARNs with a plain printk(). Jprobes went with the next. */
#if defined(__WARN_FLAGS) && defined(HAVE_JPROBES)
#define PRINTK_BEFORE_WARN "printk"
#else
#define PRINTK_BEFORE_WARN NULL
#endif

/* In <linux/kernel.h> before 5.14, and since then in a header that older kernels lack. */
extern struct atomic_notifier_head panic_notifier_list;

#endif
