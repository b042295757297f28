/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the probes that no longer fire, so that their users are told and don't count short. */
#ifndef LBRCAP_PROBE_HEALTH_H
#define LBRCAP_PROBE_HEALTH_H

/* Under the probe lock. Ends the taps of each such probe. */
void health_check(void);

/* Has that done every so often, for as long as there is a probe. */
void health_wake(void);
void health_exit(void);

#endif
