/* SPDX-License-Identifier: GPL-2.0 */
/* Notes each NMI, since one that is a PMI leaves a gap in the LBR. */
#ifndef LBRCAP_CAPTURE_NMI_H
#define LBRCAP_CAPTURE_NMI_H

#include <linux/types.h>

/* For as long as there are keepers. */
int nmi_watch(void);
void nmi_unwatch(void);

/* For a stopped LBR: the LBRCAP_HIT_* flag, or 0, that says that a PMI may have frozen it first. */
u8 nmi_flag_for_freeze(bool stopped_by_debug);

/* Whether @addr is in the code that leads to this CPU's NMI handlers, and back. In any context. */
bool nmi_passes(unsigned long addr);
/* Whether it is in a helper of that code, such as rcu_nmi_exit(). This takes a look-up. */
bool nmi_calls(unsigned long addr);

#endif
