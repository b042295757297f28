/* SPDX-License-Identifier: GPL-2.0 */
/* The probe lock, a mutex. It covers all that attaches or detaches; see probe/probe.h. */
#ifndef LBRCAP_BASE_LOCK_H
#define LBRCAP_BASE_LOCK_H

#include <linux/types.h>

void probes_lock(void);
void __probes_unlock(void);
bool probes_lock_is_wanted(void);

#endif
