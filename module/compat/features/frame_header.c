// SPDX-License-Identifier: GPL-2.0
/* It came with objtool, in 4.6. */
#include <linux/frame.h>
