// SPDX-License-Identifier: GPL-2.0
/* 3.19 gave each ftrace_ops its own trampoline, and with that a wait when it is unregistered. */
#include <linux/ftrace.h>

const size_t test = offsetof(struct ftrace_ops, trampoline);
