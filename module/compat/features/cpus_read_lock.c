// SPDX-License-Identifier: GPL-2.0
/* 4.13 renamed get_online_cpus(). */
#include <linux/cpu.h>

void test(void)
{
	cpus_read_lock();
}
