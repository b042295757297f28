// SPDX-License-Identifier: GPL-2.0
/* Linux 4.20 made synchronize_rcu() wait for code with preemption off, and 5.1 dropped this. */
#include <linux/rcupdate.h>

const size_t test = sizeof(&synchronize_sched);
