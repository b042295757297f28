/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_PANIC_H
#define LBRCAP_COMPAT_PANIC_H

#include <linux/notifier.h>

/* In <linux/kernel.h> before 5.14, and since then in a header that older kernels lack. */
extern struct atomic_notifier_head panic_notifier_list;

#endif
