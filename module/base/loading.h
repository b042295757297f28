/* SPDX-License-Identifier: GPL-2.0 */
/* The modules that are loading, and so still have their init text. Under the probe lock. */
#ifndef LBRCAP_BASE_LOADING_H
#define LBRCAP_BASE_LOADING_H

#include <linux/module.h>

/* At each change of a module's state. */
void loading_note(const struct module *mod, bool is_coming);
/* NULL if there is none. */
const struct module *module_with_init_text(unsigned long addr);

#endif
