/* SPDX-License-Identifier: GPL-2.0 */
/* One x86-64 instruction of the kernel. */
#ifndef LBRCAP_INSN_H
#define LBRCAP_INSN_H

#include "kernel.h"

#define NEEDS_CAPSTONE                                                \
	"needs capstone, and this lbrcap-read was built without it\n" \
	"  install capstone-devel or libcapstone-dev, and build it again"

extern const bool have_disassembler;

/* What an instruction does to the flow of control. A jump to a thunk is what it stands for. */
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

struct branch {
	enum flow flow;
	u64 target; /* 0 if it is indirect */
};

/* Needs no disassembler. FLOW_NEXT is also the answer where the code can't be read. */
struct branch branch_at(struct kernel *kernel, u64 addr);

/* Where a value can be: a general register, by its number in the encoding, or on the stack. */
#define HOME_RAX     0
#define NR_REGISTERS 16
#define HOME_NONE    (-1)
/* Higher homes are stack slots; equal numbers mean the same slot. */

struct insn {
	u64 addr;
	u8 size;
	struct branch branch;
	bool is_nop;
	bool is_select; /* cmov */

	u16 clobbers; /* the registers that it writes */
	bool sets_flags;
	int dest;     /* the home that it writes */
	int source;   /* the home that it copies to @dest */
	int tested;   /* the home that it compares with zero or a constant */
	bool is_load; /* of @constant into @dest */
	s64 constant;

	/* Compilers choose between two results with a flag, and arithmetic on it. */
	int flag_value; /* what it writes to @dest if its condition holds, or else 0: 1 or -1 */
	struct {
		int input; /* @dest becomes (@input * @scale + @addend) & @mask */
		u32 scale, addend, mask;
	} formula;

	char text[80]; /* in AT&T syntax, as in the kernel */
};

/* Returns false if the code can't be read or decoded, as always without a disassembler. */
bool insn_decode(struct kernel *kernel, u64 addr, struct insn *insn);

#endif
