// SPDX-License-Identifier: GPL-2.0
/* 5.8 turns breakpoints off for all of a debug exception. */
#include <linux/module.h>
#include <asm/debugreg.h>

const size_t test = sizeof(local_db_save());
