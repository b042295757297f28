/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a result back along a walk, through copies, spills and callees, to where it was made. */
#ifndef LBRCAP_ANALYSIS_VALUE_FLOW_H
#define LBRCAP_ANALYSIS_VALUE_FLOW_H

#include "analysis/definitions.h"
#include "analysis/machine.h"
#include "analysis/walk.h"

#define NOT_WALKED (~(size_t)0)

/* One instruction of an activation. */
struct moment {
	const struct insn *insn;
	size_t index;	      /* in the walk; NOT_WALKED if only the code shows that it ran */
	size_t callee_end;    /* for a call, the callee's return in the walk, or NOT_WALKED */
	enum truth condition; /* of a fork: as the history shows it, or as the result requires */
};

/* One call of a function, with those that it jumps to, and without its callees' instructions. */
struct activation {
	VECTOR(struct moment) moments; /* the last is the return */
	size_t call;		       /* in the walk, or NOT_WALKED */
	bool is_whole;		       /* it begins at the function's entry */
};

struct value_flow {
	struct kernel *kernel;
	const struct walk *walk;
	s32 error;
	size_t *calls;		  /* for each return in the walk, its call or NOT_WALKED */
	struct table activations; /* by their return in the walk */
};

struct origin {
	enum {
		FROM_CONSTANT,
		FROM_DATA,	  /* it was loaded from memory, or computed */
		FROM_EARLIER,	  /* it is older than the walk */
		FROM_HIDDEN_CALL, /* the callee's instructions aren't in the walk */
		FROM_SEVERAL,	  /* conditional moves leave it open */
		FROM_NOWHERE,	  /* the code contradicts the history, or the result */
	} kind;
	struct activation *activation;	/* where the search ended */
	struct value value;		/* as that activation has it */
	struct definitions definitions; /* if it is FROM_EARLIER or FROM_HIDDEN_CALL */
};

/* The walk must end with a return. @error is negative. */
void flow_open(struct value_flow *flow, struct kernel *kernel, const struct walk *walk, s32 error);
void flow_close(struct value_flow *flow);

/* The one that ends with this return of the walk. */
struct activation *flow_activation(struct value_flow *flow, size_t end);
/* Of the error that the walk returns. This settles the conditional moves that it came through. */
struct origin flow_error_origin(struct value_flow *flow);
/* Of the result of a call, whatever that is. */
struct origin flow_result_origin(struct value_flow *flow, struct activation *activation,
				 const struct moment *call);

/* For replaying an activation: the machine before its first moment, and then after each. */
void flow_start(const struct value_flow *flow, const struct activation *activation,
		struct machine *machine);
/* Returns false if the fork can't have gone the way that it did. */
bool flow_advance(const struct activation *activation, size_t position, struct machine *machine);

/* Whether a register has held the value since the activation's first moment. */
static inline bool is_from_start(u32 origin)
{
	return origin < FIRST_INSN_ORIGIN;
}

/* The moment that made a value; or the first, for one that is from the start. */
static inline struct moment *moment_of(const struct activation *activation, u32 origin)
{
	return &activation->moments.at[is_from_start(origin) ? 0 : origin - FIRST_INSN_ORIGIN];
}

#endif
