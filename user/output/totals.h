/* SPDX-License-Identifier: GPL-2.0 */
/* The last words of a trace, on stderr. */
#ifndef LBRCAP_OUTPUT_TOTALS_H
#define LBRCAP_OUTPUT_TOTALS_H

#include "symbols/location.h"

void totals_say(const struct trace *trace, struct locations *locs);
/* What can be done about hits that are missing or have no branches. */
void totals_advise(const struct trace *trace, u64 stale);

#endif
