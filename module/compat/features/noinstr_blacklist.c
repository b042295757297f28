// SPDX-License-Identifier: GPL-2.0
/* 5.8 moved the code that handles a trap into .noinstr.text, and put that on the blacklist. */
#include <linux/module.h>

const size_t test = offsetof(struct module, noinstr_text_start);
