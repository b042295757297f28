/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs the instructions of one call of a function, knowing none of its data. It keeps track of
 * constants, and of which other values are copies of each other.
 */
#ifndef LBRCAP_ANALYSIS_MACHINE_H
#define LBRCAP_ANALYSIS_MACHINE_H

#include "symbols/insn.h"

#define MAX_SLOTS 16

/* An origin tells values apart: what a register held at the start, or what an instruction made. */
#define NO_ORIGIN	     0
#define REGISTER_ORIGIN(reg) (1 + (reg))
#define FIRST_INSN_ORIGIN    REGISTER_ORIGIN(NR_REGISTERS)

struct value {
	s64 number; /* the constant; or else what has been added to the origin's value */
	u32 origin;
	u8 size; /* all this holds for so many of its low bytes */
	bool is_constant;
	bool is_derived;    /* it is computed from the origin's value, and no copy of that */
	bool may_be_wanted; /* it comes from where the wanted value went out of sight */
};

enum truth {
	UNKNOWN_TRUTH,
	IS_FALSE,
	IS_TRUE,
};

struct flags {
	const struct insn *set_by; /* NULL if they are older than the start */
	u32 origin;
	struct value inputs[2];
	bool are_known;
	bool carry, zero, sign, overflow;
};

/* Some bytes of memory, at an offset from a value such as the first stack pointer. */
struct slot {
	u32 base;
	u8 size;
	bool is_private; /* see cfg_is_private() */
	s64 offset;
	struct value value;
};

/* A function that a stepped call has shown to return the wanted value. */
struct known_callee {
	u64 addr;
	bool always; /* or else when it is given it */
};

struct machine {
	struct kernel *kernel;
	s32 wanted;			   /* the constant that the caller follows */
	bool has_lost;			   /* a copy of it is in memory that no slot stands for */
	const struct known_callee *callee; /* NULL unless the call was stepped */
	struct value registers[NR_REGISTERS];
	struct flags flags;
	size_t nr_slots;
	struct slot slots[MAX_SLOTS];
};

void machine_start(struct machine *machine, struct kernel *kernel, s32 wanted);
/* Whether a fork's condition holds, as far as constants decide that. */
enum truth machine_condition(const struct machine *machine, const struct insn *fork);
enum truth flags_condition(const struct flags *flags, const struct insn *fork);
/*
 * A call stands for all that its callee does. New values get @origin, which must be new itself or
 * NO_ORIGIN. @condition is what a fork is to assume.
 */
void machine_execute(struct machine *machine, const struct insn *insn, u32 origin,
		     enum truth condition);
/* If a fork that went this way shows that a value equals a constant, makes its copies that. */
void machine_learn(struct machine *machine, const struct insn *fork, enum truth condition);
/* Forgets all that @other doesn't have too. Returns whether there was any. */
bool machine_merge(struct machine *machine, const struct machine *other);
/* Whether all that @machine knows holds for @other too. */
bool machine_covers(const struct machine *machine, const struct machine *other);

/* Errors are compared in 32 bits, which an int and a long have in common. */
static inline bool value_is(const struct value *value, s32 constant)
{
	return value->is_constant && value->size >= 4 && (s32)value->number == constant;
}

static inline bool value_is_copy(const struct value *value)
{
	return !value->is_constant && !value->is_derived && !value->number;
}

/* Whether one of these registers has the wanted value, or may have it. */
bool machine_may_hold(const struct machine *machine, u16 registers);

#endif
