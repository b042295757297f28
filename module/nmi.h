/* SPDX-License-Identifier: GPL-2.0 */
/* The NMIs of each CPU, which may have been PMIs and so have frozen the LBR for a while. */
#ifndef LBRCAP_NMI_H
#define LBRCAP_NMI_H

#include <linux/percpu.h>

#define NMI_CALLERS 4

/* Each CPU reads and writes only its own. */
struct nmi_log {
	unsigned int count;
	bool unmarked; /* one came while the LBR was off, and left no mark in it */
	bool recent;   /* under a narrow filter, one has come since the last hit */
	unsigned int nr_callers;
	unsigned long callers[NMI_CALLERS]; /* where an NMI goes on after its handlers */
};

DECLARE_PER_CPU(struct nmi_log, nmi_log);

/* For as long as there are keepers. */
int nmi_watch(void);
void nmi_unwatch(void);

/* Whether @addr is in the code that ends an NMI, or close to it. In any context. */
bool nmi_ends_near(unsigned long addr);

#endif
