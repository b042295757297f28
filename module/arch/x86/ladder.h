/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The self-test's functions, whose branches are known. ladder_walk() climbs a ladder and calls
 * ladder_target(), which makes a call and climbs another. A ladder is a row of conditional
 * branches, each over one instruction.
 */
#ifndef LBRCAP_ARCH_X86_LADDER_H
#define LBRCAP_ARCH_X86_LADDER_H

#include <uapi/linux/lbrcap.h>

int ladder_init(void);

/* Takes every rung, or only the last of each ladder. Returns the target's return address. */
unsigned long ladder_walk(bool every_rung);

bool ladder_has(unsigned long addr);
unsigned long ladder_spare_hook(void);
/* ladder_target()'s start, or the top of its ladder, after which it only returns. */
unsigned long ladder_address(bool top);
bool ladder_matches(enum lbrcap_at at, const struct lbrcap_branch *branches, unsigned int nr);

#endif
