/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_BASE_RELEASE_H
#define LBRCAP_BASE_RELEASE_H

/* Fails, and logs why, unless this is the kernel that the module was built for. */
int release_check(void);

#endif
