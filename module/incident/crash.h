/* SPDX-License-Identifier: GPL-2.0 */
/* crash=1: the history of each WARN, oops and panic goes to the kernel's log, with no reader. */
#ifndef LBRCAP_INCIDENT_CRASH_H
#define LBRCAP_INCIDENT_CRASH_H

int crash_init(void);
void crash_exit(void);

#endif
