/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_SCHED_H
#define LBRCAP_COMPAT_SCHED_H

#include <linux/sched.h>

#ifdef HAVE_SCHED_HEADERS
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#endif

#endif
