/* SPDX-License-Identifier: GPL-2.0 */
/* The control-flow graph of a function and its cold part, from its code alone. */
#ifndef LBRCAP_ANALYSIS_CFG_H
#define LBRCAP_ANALYSIS_CFG_H

#include "symbols/insn.h"

/* Of a function's code, a recording holds this many bytes. */
#define MAX_FUNCTION (64 << 10)

struct edge {
	u64 to;
	const struct insn *from;
};

struct cfg {
	u64 entry; /* 0 if some of the code is unknown, and the edges can't be relied on */
	VECTOR(struct edge) edges; /* each way from one instruction to the next, by @to */
	bool has_frame_pointer;	   /* otherwise %rbp is a register like any other */
	/* The lowest offsets from these registers whose address the function takes. */
	s64 lowest_from_rsp, lowest_from_rbp;
	struct table definitions; /* for definitions.c */
};

/* Of the function that holds @insn. It lasts until cfg_forget(). */
struct cfg *cfg_of(struct kernel *kernel, const struct insn *insn);
/* Drops every graph, and the decoded instructions that they point to. */
void cfg_forget(struct kernel *kernel);

/* The edges that lead to @addr: returns the first, and their number in @count. */
const struct edge *cfg_edges_to(const struct cfg *cfg, u64 addr, size_t *count);
/* Whether every way from the function's entry to @addr passes @insn. */
bool cfg_dominates(const struct cfg *cfg, const struct insn *insn, u64 addr);
/* Whether the function loads an error as a constant anywhere. */
bool cfg_makes_errors(const struct cfg *cfg);
/* Whether the operand is a fixed place in the function's stack frame. */
bool cfg_is_slot(const struct cfg *cfg, const struct operand *operand);
/*
 * Whether it is a slot that no pointer can reach, so that calls and other stores leave it alone.
 * A pointer reaches upward only, as into an array or a structure.
 */
bool cfg_is_private(const struct cfg *cfg, const struct operand *operand);

#endif
