/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kbuild puts this file before every other. It and its neighbours hold every #if of the module;
 * features/NAME.c says which change of the kernel is behind HAVE_NAME.
 */
#ifndef LBRCAP_COMPAT_H
#define LBRCAP_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "lbrcap_features.h"

/* Keeps a variable of the hit path from being cleared first. Named since 6.10. */
#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef HAVE_CPUS_READ_LOCK
#define cpus_read_lock	 get_online_cpus
#define cpus_read_unlock put_online_cpus
#endif

#ifndef HAVE_LIVEPATCH_MODULES
#define is_livepatch_module(mod) false
#endif

#endif
