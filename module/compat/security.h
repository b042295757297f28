/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_SECURITY_H
#define LBRCAP_COMPAT_SECURITY_H

#include <linux/security.h>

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
