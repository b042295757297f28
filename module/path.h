/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The capture path: the kernel's code between a probed instruction and a handler, and back. It
 * differs with each kernel and CPU, so the self-test learns it by address.
 *
 * Learning happens under the probe lock and only adds. Hits read without a lock.
 */
#ifndef LBRCAP_PATH_H
#define LBRCAP_PATH_H

#include "site.h"

#define PATH_MAX_HOPS 4

/* The part that a branch plays. A helper in the path, such as a lock, has other callers too. */
#define PATH_INSIDE BIT(0)
#define PATH_OPENS  BIT(1) /* the way in starts in this function */
#define PATH_CLOSES BIT(2) /* the way out ends in it */
#define PATH_OWN    BIT(3) /* in lbrcap itself */
#define PATH_MARK   BIT(4) /* in a mark */

struct capture_path {
	unsigned long trampoline; /* to which a function with a kretprobe returns */
	bool debug_stops_lbr;	  /* as on Intel, but not under KVM */
	unsigned int nr_hops;
	unsigned long hops[PATH_MAX_HOPS]; /* a return thunk's addresses, on the way there */
};

extern struct capture_path path;

int path_init(void);

bool path_is_own(unsigned long addr);
bool path_is_hop(unsigned long addr);
unsigned int path_role(const struct lbrcap_branch *branch, unsigned long detour);

void path_forget_functions(void);
void path_learn_functions(const struct lbrcap_branch *branches, unsigned int nr);
void path_learn_way_in(const struct lbrcap_branch *branches, unsigned int nr);
void path_learn_frames(const u64 *frames, unsigned int nr);
void path_learn_hops(const struct lbrcap_branch *branches, unsigned int nr);

#endif
