// SPDX-License-Identifier: GPL-2.0
/* 5.9 moved lockdep's idea of the interrupt flag from the task to the CPU. */
#include <linux/irqflags.h>
#include <linux/percpu.h>

const size_t test = sizeof(hardirqs_enabled);
