// SPDX-License-Identifier: GPL-2.0
/* 5.18 built kretprobes on rethooks. */
#include <linux/kprobes.h>

const size_t test = offsetof(struct kretprobe_instance, node.ret_addr);
