/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a stepped call's path to its walk, with what each instruction read and where that came from.
 *
 * The walk has no gaps. Thunks and the trampolines of probes are left out, a call of unknown code
 * stands for all that it did, and a function that was skipped in part ends in a made-up return.
 */
#ifndef LBRCAP_ANALYSIS_REPLAY_H
#define LBRCAP_ANALYSIS_REPLAY_H

#include "analysis/machine.h"
#include "analysis/shadow.h"
#include "analysis/walk.h"

struct fact {
	struct input dest, source; /* a return has the result as its @source */
	u32 flags_maker;
	u32 call;	      /* of the activation that it is in; NO_MAKER in the outermost */
	u32 end;	      /* of a call, its return; NO_MAKER if that isn't in the walk */
	enum truth condition; /* of a fork */
	bool has_faulted;
};

struct replay {
	struct walk walk;
	VECTOR(struct fact) facts; /* one for each of the walk */
	bool is_whole;		   /* it reaches the return of the stepped function */
};

void replay_hit(struct replay *replay, struct kernel *kernel, const struct hit *hit);
void replay_free(struct replay *replay);

/* Whether this is the return that stands for the skipped rest of a function. */
bool replay_is_skip(const struct executed *it);

/* The taken branches, newest first, up to the instruction that returns. To be freed. */
struct lbrcap_branch *stepped_branches(const struct kernel *kernel, const struct hit *hit,
				       size_t *count);

#endif
