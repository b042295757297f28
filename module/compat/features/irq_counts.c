// SPDX-License-Identifier: GPL-2.0
/* Recent kernels keep the counts of interrupts in one array. */
#include <linux/hardirq.h>

const int test = IRQ_COUNT_APIC_TIMER;
