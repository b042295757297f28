/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the path of a stepped call, entry by entry. <linux/lbrcap.h> has its encoding. */
#ifndef LBRCAP_MODEL_STEPPED_H
#define LBRCAP_MODEL_STEPPED_H

#include "model/hit.h"

struct stepped {
	const char *at, *end;

	/* The entry that was read last. */
	u64 addr;
	u64 position;			    /* its target if it has jumped, or else @addr */
	u8 flags;			    /* LBRCAP_STEP_* */
	u64 registers[LBRCAP_NR_REGISTERS]; /* after it */
};

/* Reads the first entry, which has the function's start as its position. False if there is none. */
bool stepped_begin(struct stepped *stepped, const struct hit *hit);
bool stepped_next(struct stepped *stepped);

static inline bool stepped_is_at_end(const struct stepped *stepped)
{
	return stepped->at == stepped->end;
}

#endif
