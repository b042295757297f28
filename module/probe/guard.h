/* SPDX-License-Identifier: GPL-2.0 */
/* The overload guard. A rate limit bounds the reads of the LBR but not the traps; this does. */
#ifndef LBRCAP_PROBE_GUARD_H
#define LBRCAP_PROBE_GUARD_H

/* Has the guard watch, for as long as there is a guarded tap. */
void guard_wake(void);
void guard_exit(void);

#endif
