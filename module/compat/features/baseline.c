// SPDX-License-Identifier: GPL-2.0
/* Holds on every kernel. */
#include <linux/kprobes.h>

int test(struct kprobe *kp)
{
	return register_kprobe(kp);
}
