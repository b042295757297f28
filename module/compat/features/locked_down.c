// SPDX-License-Identifier: GPL-2.0
/* 5.4 added the lockdown security module. */
#include <linux/security.h>

int test(void)
{
	return security_locked_down(LOCKDOWN_KPROBES);
}
