// SPDX-License-Identifier: GPL-2.0
/* 4.6 replaced the CPU notifiers by a state machine. */
#include <linux/cpu.h>

void test(void)
{
	cpuhp_remove_state_nocalls(CPUHP_AP_ONLINE_DYN);
}
