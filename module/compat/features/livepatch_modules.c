// SPDX-License-Identifier: GPL-2.0
/* 4.7 began to mark the modules that are live patches. */
#include <linux/module.h>

bool test(struct module *mod)
{
	return is_livepatch_module(mod);
}
