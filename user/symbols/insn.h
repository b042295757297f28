/* SPDX-License-Identifier: GPL-2.0 */
/* One x86-64 instruction of the kernel. */
#ifndef LBRCAP_SYMBOLS_INSN_H
#define LBRCAP_SYMBOLS_INSN_H

#include "symbols/kernel.h"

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

/* The general registers, by their numbers in the encoding. */
#define RAX	     0
#define RSP	     4
#define RBP	     5
#define NR_REGISTERS 16
#define NO_REGISTER  (-1)

/* Sets of registers, as the calling convention has them. */
#define ARGUMENT_REGISTERS 0x03c6 /* rcx, rdx, rsi, rdi, r8 and r9 */
#define CALLER_SAVED	   0x0fc7 /* those, rax, r10 and r11 */

struct operand {
	enum {
		OPERAND_OTHER, /* none, or a register that we don't follow, such as %ah */
		OPERAND_REGISTER,
		OPERAND_NUMBER,
		OPERAND_MEMORY, /* at @reg + @index * @scale + @number */
		OPERAND_GLOBAL, /* a static or a per-CPU variable */
	} kind;
	u8 size, scale;
	short reg, index;
	s64 number;
};

/* The operations that results are made with. All others only spoil what they write. */
enum operation {
	OP_OTHER,
	OP_NONE, /* it writes nothing */
	OP_MOVE,
	OP_MOVE_SIGNED,
	OP_ADDRESS, /* lea */
	OP_PUSH,
	OP_POP,
	OP_LEAVE,
	OP_COMPARE,
	OP_TEST,
	OP_TEST_BIT,
	OP_ADD,
	OP_SUBTRACT,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_NEGATE,
	OP_NOT,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,

	/* These depend on @condition, as a conditional branch does. */
	OP_SELECT, /* cmov */
	OP_SET,
	OP_ADD_CARRY,
	OP_SUBTRACT_CARRY,
};

/* As in the encoding, where the next odd number is the opposite of each. */
enum condition {
	IF_OVERFLOW = 0,
	IF_BELOW = 2,
	IF_EQUAL = 4,
	IF_BELOW_OR_EQUAL = 6,
	IF_SIGN = 8,
	IF_PARITY = 10,
	IF_LESS = 12,
	IF_LESS_OR_EQUAL = 14,
	IF_OTHER = 16, /* loop and jrcxz, which don't look at the flags */
};

struct insn {
	u64 addr;
	u64 symbol; /* the start of the function, or of the cold part, that holds it */
	u8 size;
	struct branch branch;
	bool is_nop;
	bool never_returns; /* a call, such as that of __stack_chk_fail() */

	enum operation operation;
	enum condition condition;
	struct operand dest, source;
	u16 clobbers; /* the registers that it writes; for a call, that the callee may write */
	bool sets_flags;
};

/* Returns false if the code can't be read or decoded, as always without a disassembler. */
bool insn_decode(struct kernel *kernel, u64 addr, struct insn *insn);
/* In AT&T syntax, as in the kernel; to be freed. */
char *insn_text(struct kernel *kernel, const struct insn *insn);

static inline u64 insn_end(const struct insn *insn)
{
	return insn->addr + insn->size;
}

/* Whether what it does depends on a condition, with or without a branch. */
static inline bool insn_is_fork(const struct insn *insn)
{
	return insn->branch.flow == FLOW_COND || insn->operation >= OP_SELECT;
}

static inline bool insn_same_function(const struct kernel *kernel, const struct insn *a,
				      const struct insn *b)
{
	return a->symbol == b->symbol || kernel_same_function(kernel, a->addr, b->addr);
}

#endif
