/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions with known branches, to probe. selftest_walk() climbs a ladder and calls
 * selftest_target(), which makes a call and climbs another. A ladder is a row of conditional
 * branches, each over one instruction.
 */
#ifndef LBRCAP_SELFTEST_PATH_H
#define LBRCAP_SELFTEST_PATH_H

#include "site.h"

/* To learn the path: the way in, an earlier visit, and a kretprobe's visit to the entry. */
#define SELFTEST_VISITS 3

int selftest_path_init(void);

/* Takes every rung, or only the last of each ladder. Returns the target's return address. */
unsigned long selftest_walk(bool every_rung);

bool selftest_has(unsigned long addr);
unsigned long selftest_spare_hook(void);
void selftest_site(struct site *site, enum lbrcap_at at);
bool selftest_matches(enum lbrcap_at at, const struct lbrcap_branch *branches, unsigned int nr);

#endif
