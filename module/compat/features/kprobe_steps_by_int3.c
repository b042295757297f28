// SPDX-License-Identifier: GPL-2.0
/* Since 5.13, and in later 5.10, a kprobe steps its instruction without the trap flag. */
#include <linux/kprobes.h>

const size_t test = offsetof(struct arch_specific_insn, emulate_op);
