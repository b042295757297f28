/* SPDX-License-Identifier: GPL-2.0 */
/* The NMIs of each CPU, which may have been PMIs and so have frozen the LBR for a while. */
#ifndef LBRCAP_NMI_H
#define LBRCAP_NMI_H

#include <linux/percpu.h>

#include "site.h"

#define NMI_CALLERS 4

/* Each CPU reads and writes only its own. */
struct nmi_log {
	unsigned int count;
	bool unmarked; /* one came while the LBR was off, and left no mark in it */
	bool recent;   /* one has interrupted the kernel since the last hit */
	unsigned int nr_callers;
	struct extent callers[NMI_CALLERS]; /* the functions that lead to the handlers, and back */
};

DECLARE_PER_CPU(struct nmi_log, nmi_log);

/* For as long as there are keepers. */
int nmi_watch(void);
void nmi_unwatch(void);

/* Whether @addr is in one of those functions. In any context. */
bool nmi_passes(unsigned long addr);

#endif
