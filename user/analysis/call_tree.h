/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that a stepped call has made. */
#ifndef LBRCAP_ANALYSIS_CALL_TREE_H
#define LBRCAP_ANALYSIS_CALL_TREE_H

#include "analysis/replay.h"

struct tree_call {
	u64 function;	      /* 0 for unknown code, such as a BPF program's */
	unsigned int depth;   /* 1 for a call of the stepped function's own */
	struct result result; /* only one that was used: a void function leaves any value behind */
	bool is_skipped;      /* in part, at least */
};

/* In the order in which they began. A jump to another function counts as a call. */
NAMED_VECTOR(call_tree, struct tree_call);

struct call_tree call_tree_of(const struct replay *replay, const struct kernel *kernel);

#endif
