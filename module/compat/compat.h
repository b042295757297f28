/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kbuild puts this file before every other. It and its neighbours hold every #if of the module;
 * features/NAME.c says which change of the kernel is behind HAVE_NAME.
 */
#ifndef LBRCAP_COMPAT_H
#define LBRCAP_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "lbrcap_features.h"

#ifndef HAVE_COPY_FROM_KERNEL_NOFAULT
#define copy_from_kernel_nofault probe_kernel_read
#endif

#ifndef HAVE_LIVEPATCH_MODULES
#define is_livepatch_module(mod) false
#endif

/* The lockdowns that RHEL 7 and 8 have instead don't stop kprobes, and so don't stop lbrcap. */
static inline bool kprobes_locked_down(void)
{
#ifdef HAVE_LOCKED_DOWN
	return security_locked_down(LOCKDOWN_KPROBES);
#else
	return false;
#endif
}

#endif
