/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keepers: one perf event on each CPU, which has the kernel's own driver turn the LBR on and
 * set its branch filter. A CPU has one such filter, so all of lbrcap's users share it.
 */
#ifndef LBRCAP_PROBE_KEEPER_H
#define LBRCAP_PROBE_KEEPER_H

#include "capture/cpu.h"

int keeper_parse_filter(u64 branch_sample_type, u32 *filter, struct refusal *why);
int keeper_refuse_filter(struct refusal *why);

/* Under the probe lock. */
int keeper_get(u32 filter, struct refusal *why);
void keeper_put(void);
bool keeper_is_shared(void);

#endif
