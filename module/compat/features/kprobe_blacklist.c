// SPDX-License-Identifier: GPL-2.0
/* 3.16 added NOKPROBE_SYMBOL(), and put the entry code on its list. */
#include <linux/kprobes.h>

const size_t test = sizeof(struct kprobe_blacklist_entry);
