// SPDX-License-Identifier: GPL-2.0
/* Since 5.16 the unwinder sees through a kretprobe's trampoline. */
#include <linux/sched.h>
#include <asm/unwind.h>

const size_t test = offsetof(struct unwind_state, kr_cur);
