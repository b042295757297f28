// SPDX-License-Identifier: GPL-2.0
/* It came with retpolines, in 4.15 and in the vendors' kernels of 2018. */
#include <linux/module.h>
#include <asm/nospec-branch.h>
