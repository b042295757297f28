// SPDX-License-Identifier: GPL-2.0
/* 5.8 stopped kretprobes from recursing on their own locks. */
#include <linux/kprobes.h>

const size_t test = sizeof(&kprobe_busy_begin);
