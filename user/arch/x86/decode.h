/* SPDX-License-Identifier: GPL-2.0 */
/* From bytes to x86-64 instructions. */
#ifndef LBRCAP_ARCH_X86_DECODE_H
#define LBRCAP_ARCH_X86_DECODE_H

#include "arch/x86/abi.h"
#include "model/branch.h"

#define MAX_INSN	 15 /* bytes */
#define MAX_ENTRY_PREFIX 4
#define HOOK_SIZE	 5

#define NEEDS_CAPSTONE                                                \
	"needs capstone, and this lbrcap-read was built without it\n" \
	"  install capstone-devel or libcapstone-dev, version 4 or later, and build it again"

extern const bool have_disassembler;

struct branch {
	enum flow flow;
	u64 target; /* 0 if it is indirect */
};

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
	enum role role; /* of that function */
	bool is_nop;
	bool is_hook;	    /* ftrace's call, at a function's start */
	bool never_returns; /* a call, such as that of __stack_chk_fail() */

	enum operation operation;
	enum condition condition;
	struct operand dest, source;
	u16 clobbers; /* the registers that it writes; for a call, that the callee may write */
	bool sets_flags;
};

static inline bool is_register(const struct operand *operand, int reg)
{
	return operand->kind == OPERAND_REGISTER && operand->reg == reg;
}

/* As in "xor %eax,%eax". */
static inline bool has_one_register(const struct insn *insn)
{
	return insn->dest.kind == OPERAND_REGISTER && is_register(&insn->source, insn->dest.reg);
}

static inline u64 insn_end(const struct insn *insn)
{
	return insn->addr + insn->size;
}

/* Whether what it does depends on a condition, with or without a branch. */
static inline bool insn_is_fork(const struct insn *insn)
{
	return insn->branch.flow == FLOW_COND || insn->operation >= OP_SELECT;
}

/* These three need no disassembler. FLOW_NEXT is also the answer if the bytes are too few. */
struct branch decode_branch(u64 addr, const u8 *bytes, size_t size);
/* Whether a direct call, or a jump that can reach far, begins with this byte. */
bool may_branch_far(u8 first_byte);
/* The size of what comes before ftrace's call, given a function's first MAX_ENTRY_PREFIX bytes. */
size_t entry_prefix_size(const u8 *bytes);

/* Fills in @insn, whose address and branch are set. Without a disassembler it returns false. */
bool decode_insn(struct insn *insn, const u8 *bytes, size_t size);
/* In AT&T syntax, as in the kernel; to be freed. */
char *decode_text(u64 addr, const u8 *bytes, size_t size);

#endif
