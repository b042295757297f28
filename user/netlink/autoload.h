/* SPDX-License-Identifier: GPL-2.0 */
/* Loads an installed lbrcap.ko. A problem comes as its cause and the next step, or else NULL. */
#ifndef LBRCAP_NETLINK_AUTOLOAD_H
#define LBRCAP_NETLINK_AUTOLOAD_H

#include "base/util.h"

/* For the running kernel. */
bool module_is_installed(void);
/* Runs modprobe. It is no problem that the module isn't installed. */
const char *autoload(void);
/* What the kernel's log shows of a module that was refused for its release. */
const char *autoload_mismatch(void);

#endif
