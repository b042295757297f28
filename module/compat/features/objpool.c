// SPDX-License-Identifier: GPL-2.0
/* 6.7 gives each possible CPU a slot for every instance of a kretprobe. */
#include <linux/objpool.h>
