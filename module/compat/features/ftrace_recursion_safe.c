// SPDX-License-Identifier: GPL-2.0
/* Until 5.11 a callback had to opt out of ftrace's recursion guard. */
#include <linux/ftrace.h>

const unsigned long test = FTRACE_OPS_FL_RECURSION_SAFE;
