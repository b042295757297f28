/* SPDX-License-Identifier: GPL-2.0 */
/* The return instructions of a function, for a return probe that uses breakpoints. */
#ifndef LBRCAP_SITES_EXITS_H
#define LBRCAP_SITES_EXITS_H

#include "model/trace.h"
#include "symbols/kernel.h"

/* Fills in @site's exits if those catch every way out. Otherwise returns why they wouldn't. */
const char *exits_find(struct kernel *kernel, struct lbrcap_site *site);

#endif
