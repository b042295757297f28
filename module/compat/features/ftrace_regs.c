// SPDX-License-Identifier: GPL-2.0
/* 5.11 passes struct ftrace_regs to callbacks, in place of struct pt_regs. */
#include <linux/ftrace.h>

struct pt_regs *test(struct ftrace_regs *fregs)
{
	return ftrace_get_regs(fregs);
}
