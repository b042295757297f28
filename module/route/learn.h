/* SPDX-License-Identifier: GPL-2.0 */
/* Learns the overhead from what the self-test has seen. Under the probe lock. */
#ifndef LBRCAP_ROUTE_LEARN_H
#define LBRCAP_ROUTE_LEARN_H

#include <linux/types.h>
#include <uapi/linux/lbrcap.h>

/* To learn from: the way in, an earlier visit, and a kretprobe's visit to the entry. */
#define LEARN_VISITS 3

void learn_functions(const struct lbrcap_branch *branches, unsigned int nr);
void learn_way_in(const struct lbrcap_branch *branches, unsigned int nr);
void learn_frames(const u64 *frames, unsigned int nr);
void learn_thunks(const struct lbrcap_branch *branches, unsigned int nr);
void learn_thunk_call(const struct lbrcap_branch *newest);

#endif
