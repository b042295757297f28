// SPDX-License-Identifier: GPL-2.0
/* 5.5 lets an ftrace_ops veto the sysctl kernel.ftrace_enabled. */
#include <linux/ftrace.h>

const unsigned long test = FTRACE_OPS_FL_PERMANENT;
