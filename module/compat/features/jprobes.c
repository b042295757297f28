// SPDX-License-Identifier: GPL-2.0
/* Until 4.19 a jprobe ran its handler outside any trap, with its kprobe still counted as running.
 */
#include <linux/kprobes.h>

const size_t test = offsetof(struct kprobe, break_handler);
