/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the LBR on only where a session's filter can pass a hit. Under the probe lock. */
#ifndef LBRCAP_SCOPE_H
#define LBRCAP_SCOPE_H

#include "filter/filter.h"
#include "probe/keeper.h"

/* As far as it can. A hold that stays wide costs more, and works as well. */
void scope_confine(struct hold *hold, const struct filter *filter);
/* From the tasks to their CPUs, or to all. */
void scope_widen(struct hold *hold, const struct filter *filter);

#endif
