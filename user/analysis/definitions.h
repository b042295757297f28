/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a register or a stack slot can hold at an instruction, by any way through its function.
 * This is all that can be said of a value that is older than the history.
 */
#ifndef LBRCAP_ANALYSIS_DEFINITIONS_H
#define LBRCAP_ANALYSIS_DEFINITIONS_H

#include "analysis/cfg.h"

/* The kinds of instruction that may have been the last to write it, with copies seen through. */
#define DEFINED_AS_CONSTANT  0x01
#define DEFINED_AS_CONSTANTS 0x02 /* more than one */
#define DEFINED_BY_CALL	     0x04
#define DEFINED_BY_CONDITION 0x08 /* such as setcc */
#define DEFINED_AS_DATA	     0x10 /* an argument, a load from memory, or arithmetic */
#define DEFINED_UNREADABLY   0x20

#define MAX_CALLEES 3

struct definitions {
	unsigned int kinds;
	s32 constant;
	s32 lowest, highest;	  /* of the constants that are errors */
	u64 callees[MAX_CALLEES]; /* the nearest of those that are called by name; then zeros */
};

/* Just before @insn runs. @storage is a register, or a slot as cfg_is_slot() knows them. */
struct definitions definitions_at(struct kernel *kernel, const struct insn *insn,
				  const struct operand *storage);

static inline bool is_data(struct definitions definitions)
{
	return definitions.kinds == DEFINED_AS_DATA;
}

static inline bool may_be_an_error(struct definitions definitions)
{
	return definitions.lowest != 0;
}

/* Whether this error may be among the constants. */
static inline bool may_be(struct definitions definitions, s32 error)
{
	return definitions.lowest <= error && error <= definitions.highest;
}

static inline bool is_always(struct definitions definitions, s32 constant)
{
	return definitions.kinds == DEFINED_AS_CONSTANT && definitions.constant == constant;
}

#endif
