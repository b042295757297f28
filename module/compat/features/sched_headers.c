// SPDX-License-Identifier: GPL-2.0
/* 4.11 split <linux/sched.h>. */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
