// SPDX-License-Identifier: GPL-2.0
/* 5.10 renamed <linux/frame.h>. */
#include <linux/objtool.h>
