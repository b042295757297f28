/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_CAPTURE_HISTORY_H
#define LBRCAP_CAPTURE_HISTORY_H

#include "capture/hit.h"

/*
 * For a tap that holds the keepers: puts the newest branches before the hit, up to @max, into
 * @branches, and returns their number. hit->history has the rest of the result.
 *
 * Other taps copy from there, so the branches must stay as they are until the hit is over.
 */
unsigned int hit_history(struct hit *hit, struct lbrcap_branch *branches, unsigned int max);

/* The whole LBR as it is, for the self-test to learn from. */
unsigned int hit_untrimmed(struct hit *hit, struct lbrcap_branch *branches);

/* For a hit with no ip: the target of the function's return. */
unsigned long hit_returned_to(const struct hit *hit);

#endif
