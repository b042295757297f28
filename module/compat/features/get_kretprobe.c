// SPDX-License-Identifier: GPL-2.0
/* 5.11 made kretprobes lockless, and an instance's probe indirect. */
#include <linux/kprobes.h>

struct kretprobe *test(struct kretprobe_instance *ri)
{
	return get_kretprobe(ri);
}
