/* SPDX-License-Identifier: GPL-2.0 */
/* Puts a stepped call's hit together with its path, and adds all that the sinks want of that. */
#ifndef LBRCAP_CMD_STEPPED_CALLS_H
#define LBRCAP_CMD_STEPPED_CALLS_H

#include "analysis/explain.h"
#include "model/event.h"

/* Empty when zeroed. */
struct stepped_calls {
	/* The paths whose hits are still to come. */
	VECTOR(struct waiting_path {
		u32 number;
		struct buf bytes;
	})
	waiting;

	/* Of the hit in hand. */
	struct buf path;
	struct lbrcap_branch *branches;
	struct replay replay;
	struct explanation explanation;
};

void stepped_calls_add_part(struct stepped_calls *calls, const struct path_part *part);
/* What these two add to the hit lasts until the next is claimed. */
void stepped_calls_claim_path(struct stepped_calls *calls, struct hit *hit);
void stepped_calls_analyse(struct stepped_calls *calls, struct kernel *kernel, struct hit *hit);
void stepped_calls_free(struct stepped_calls *calls);

#endif
