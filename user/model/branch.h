/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of branch, and the LBR's branch filter, which chooses among them. */
#ifndef LBRCAP_MODEL_BRANCH_H
#define LBRCAP_MODEL_BRANCH_H

#include <linux/lbrcap.h>

#include "base/buf.h"

/* PERF_SAMPLE_BRANCH_*, of which old kernel headers lack some. */
#define BRANCH_USER	(1U << 0)
#define BRANCH_KERNEL	(1U << 1)
#define BRANCH_ANY	(1U << 3)
#define BRANCH_ANY_CALL (1U << 4)
#define BRANCH_ANY_RET	(1U << 5)
#define BRANCH_IND_CALL (1U << 6)
#define BRANCH_COND	(1U << 10)
#define BRANCH_IND_JUMP (1U << 12)
#define BRANCH_CALL	(1U << 13)
#define BRANCH_LEVELS	(BRANCH_USER | BRANCH_KERNEL)

/* The bit for a word of "perf record -j", or 0. */
u32 branch_by_name(const char *name);
/* The types in a branch filter, such as "any_call,cond". To be freed. */
char *branch_filter_name(u32 filter);

#define ONE_FILTER "a CPU has one LBR filter, which all its users share"

/* What an instruction does to the flow of control. */
enum flow {
	FLOW_NEXT,
	FLOW_COND,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_TRAP,  /* int3 */
	FLOW_BUG,   /* ud2: BUG() stops here, and WARN() goes on */
	FLOW_OTHER, /* iret, sysret, far branches */
};

/* A type of branch, as an LBR with LBRCAP_CAP_TYPE records it. */
struct branch_type {
	const char *name;      /* in JSON */
	const char *perf_name; /* as "perf script" prints it */
	enum flow flow;
};

/* Of the flags of a struct lbrcap_branch. */
const struct branch_type *branch_type(u32 flags);

#endif
