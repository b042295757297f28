/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The overhead: the code between a probed instruction and a handler, and back. It differs with each
 * kernel and CPU, so the self-test learns it by address (route/learn.c).
 *
 * Learning happens under the probe lock and only adds. Hits read without a lock.
 */
#ifndef LBRCAP_CAPTURE_OVERHEAD_H
#define LBRCAP_CAPTURE_OVERHEAD_H

#include <uapi/linux/lbrcap.h>

#include "arch/x86/ladder.h"
#include "base/extent.h"

#define OVERHEAD_MAX_FUNCTIONS 96

/* The part that a branch plays. A helper in the overhead, such as a lock, has other callers too. */
#define ROLE_INSIDE 0x01
#define ROLE_OPENS  0x02 /* the way in starts in this function */
#define ROLE_CLOSES 0x04 /* the way out ends in it */
#define ROLE_OWN    0x08 /* in lbrcap itself */
#define ROLE_MARK   0x10 /* in a mark */

struct overhead {
	struct extent own;	  /* the pages around lbrcap's code that are lbrcap's */
	unsigned long trampoline; /* to which a function with a kretprobe returns */
	bool debug_stops_lbr;	  /* as on Intel, but not under KVM */
	unsigned long thunk_call; /* the call that AMD's return thunk makes, or 0 */
	unsigned int nr_thunks;
	unsigned long thunks[LBRCAP_MAX_THUNKS]; /* in a return thunk, on the way there */

	/* Under the narrow filter in use. With "any" the anchor shows where the way in starts. */
	bool trap_fills_lbr; /* the way in of a kprobe that stays a trap does */
	unsigned int nr_functions;
	struct overhead_function {
		struct extent text;
		unsigned int role;
	} functions[OVERHEAD_MAX_FUNCTIONS];
};

extern struct overhead overhead;

void overhead_init(void);

/* In lbrcap's code, apart from the self-test's ladder. */
static inline bool overhead_is_own(unsigned long addr)
{
	return extent_has(&overhead.own, addr) && !ladder_has(addr);
}

bool overhead_is_thunk(unsigned long addr);
struct overhead_function *overhead_function_at(unsigned long addr);

/* 0 unless both ends are in the overhead, or one is in lbrcap. @trampoline is the probe's, or 0. */
unsigned int overhead_role(const struct lbrcap_branch *branch, unsigned long trampoline);

#endif
