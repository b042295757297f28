/* SPDX-License-Identifier: GPL-2.0 */
/* Follows other modules as they come and go, and ends the probes that this spoils. */
#ifndef LBRCAP_PROBE_MODULES_H
#define LBRCAP_PROBE_MODULES_H

#include <linux/module.h>

int modules_init(void);
void modules_exit(void);

/* Under the probe lock. The module that is loading and has @addr in its init text; or NULL. */
const struct module *module_with_init_text(unsigned long addr);

#endif
