// SPDX-License-Identifier: GPL-2.0
/* Since Linux 4.20 synchronize_rcu() waits for code that has preemption off, and 5.1 dropped this.
 */
#include <linux/rcupdate.h>

const size_t test = sizeof(&synchronize_sched);
