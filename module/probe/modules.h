/* SPDX-License-Identifier: GPL-2.0 */
/* Follows other modules as they come and go, and ends the probes that this spoils. */
#ifndef LBRCAP_PROBE_MODULES_H
#define LBRCAP_PROBE_MODULES_H

int modules_init(void);
void modules_exit(void);

#endif
