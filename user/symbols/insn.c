// SPDX-License-Identifier: GPL-2.0
#include "symbols/insn.h"

#define MAX_INSN 15

static bool is_prefix(u8 byte)
{
	/* REX, cs, ds (notrack), operand size, bnd and rep */
	return (byte & 0xf0) == 0x40 || byte == 0x2e || byte == 0x3e || byte == 0x66 ||
	       byte == 0xf2 || byte == 0xf3;
}

/* @addr is that of the displacement, which ends the instruction. */
static struct branch relative(enum flow flow, u64 addr, const u8 *bytes, size_t width)
{
	s32 displacement = (bytes[0] ^ 0x80) - 0x80; /* sign-extended */

	if (width == sizeof(displacement))
		memcpy(&displacement, bytes, width);
	return (struct branch){ flow, addr + width + displacement };
}

static struct branch decode_branch(u64 addr, const u8 *op)
{
	u8 extension = op[1] >> 3 & 7;

	if ((op[0] & 0xf0) == 0x70 || (op[0] & 0xfc) == 0xe0) /* jcc; loop and jrcxz */
		return relative(FLOW_COND, addr + 1, op + 1, 1);
	switch (op[0]) {
	case 0xe8:
		return relative(FLOW_CALL, addr + 1, op + 1, 4);
	case 0xe9:
		return relative(FLOW_JUMP, addr + 1, op + 1, 4);
	case 0xeb:
		return relative(FLOW_JUMP, addr + 1, op + 1, 1);
	case 0xc2:
	case 0xc3:
		return (struct branch){ FLOW_RETURN, 0 };
	case 0xca: /* lret */
	case 0xcb:
	case 0xcf: /* iret */
		return (struct branch){ FLOW_OTHER, 0 };
	case 0xcc:
		return (struct branch){ FLOW_TRAP, 0 };
	case 0x0f:
		if ((op[1] & 0xf0) == 0x80)
			return relative(FLOW_COND, addr + 2, op + 2, 4);
		if (op[1] == 0x0b)
			return (struct branch){ FLOW_BUG, 0 };
		if (op[1] == 0x07 || op[1] == 0x35) /* sysret, sysexit */
			return (struct branch){ FLOW_OTHER, 0 };
		break;
	case 0xff:
		if (extension == 2 || extension == 4)
			return (struct branch){ extension == 2 ? FLOW_CALL : FLOW_JUMP, 0 };
		if (extension == 3 || extension == 5)
			return (struct branch){ FLOW_OTHER, 0 };
		break;
	}
	return (struct branch){ FLOW_NEXT, 0 };
}

struct branch branch_at(struct kernel *kernel, u64 addr)
{
	u8 bytes[2 * MAX_INSN] = { 0 }; /* zeros are neither a prefix nor a branch */
	struct branch branch;
	size_t skip = 0;

	kernel_read(kernel, addr, bytes, MAX_INSN);
	while (is_prefix(bytes[skip]))
		skip++;
	branch = decode_branch(addr + skip, bytes + skip);
	if (branch.flow == FLOW_JUMP && kernel_role(kernel, branch.target) == ROLE_RETURN_THUNK)
		branch = (struct branch){ FLOW_RETURN, 0 };
	if (branch.target && kernel_role(kernel, branch.target) == ROLE_INDIRECT_THUNK)
		branch.target = 0;
	return branch;
}

#ifdef HAVE_CAPSTONE
#include <capstone.h>

const bool have_disassembler = true;

#define REGISTER(q, d, w, b)                                       \
	{                                                          \
		X86_REG_##q, X86_REG_##d, X86_REG_##w, X86_REG_##b \
	}
#define NUMBERED(r) REGISTER(r, r##D, r##W, r##B)

static int register_number(unsigned int reg)
{
	static const x86_reg names[NR_REGISTERS][4] = {
		REGISTER(RAX, EAX, AX, AL),
		REGISTER(RCX, ECX, CX, CL),
		REGISTER(RDX, EDX, DX, DL),
		REGISTER(RBX, EBX, BX, BL),
		REGISTER(RSP, ESP, SP, SPL),
		REGISTER(RBP, EBP, BP, BPL),
		REGISTER(RSI, ESI, SI, SIL),
		REGISTER(RDI, EDI, DI, DIL),
		NUMBERED(R8),
		NUMBERED(R9),
		NUMBERED(R10),
		NUMBERED(R11),
		NUMBERED(R12),
		NUMBERED(R13),
		NUMBERED(R14),
		NUMBERED(R15),
	};

	for (int number = 0; number < NR_REGISTERS; number++)
		for (size_t width = 0; width < ARRAY_SIZE(names[0]); width++)
			if (names[number][width] == reg)
				return number;
	return NO_REGISTER;
}

/* The general register that @reg is a part of, as a set. */
static u16 register_set(unsigned int reg)
{
	static const x86_reg high_bytes[] = { X86_REG_AH, X86_REG_CH, X86_REG_DH, X86_REG_BH };
	int number = register_number(reg);

	for (size_t i = 0; i < ARRAY_SIZE(high_bytes); i++)
		if (high_bytes[i] == reg)
			return 1 << i;
	return number == NO_REGISTER ? 0 : 1 << number;
}

static struct operand describe_operand(const cs_x86_op *op)
{
	struct operand operand = { OPERAND_OTHER, op->size, 0, NO_REGISTER, NO_REGISTER };

	if (op->type == X86_OP_REG && register_number(op->reg) != NO_REGISTER) {
		operand.kind = OPERAND_REGISTER;
		operand.reg = register_number(op->reg);
	} else if (op->type == X86_OP_IMM) {
		operand.kind = OPERAND_NUMBER;
		operand.number = op->imm;
	} else if (op->type == X86_OP_MEM) {
		bool is_global = op->mem.segment == X86_REG_GS || op->mem.base == X86_REG_RIP;

		operand.kind = is_global ? OPERAND_GLOBAL : OPERAND_MEMORY;
		operand.reg = register_number(op->mem.base);
		operand.index = register_number(op->mem.index);
		operand.scale = op->mem.scale;
		operand.number = op->mem.disp;
	}
	return operand;
}

static enum operation operation_of(const cs_insn *decoded)
{
	static const struct {
		x86_insn id;
		enum operation operation;
	} operations[] = {
		{ X86_INS_NOP, OP_NONE },
		{ X86_INS_MOV, OP_MOVE },
		{ X86_INS_MOVABS, OP_MOVE },
		{ X86_INS_MOVZX, OP_MOVE },
		{ X86_INS_MOVSX, OP_MOVE_SIGNED },
		{ X86_INS_MOVSXD, OP_MOVE_SIGNED },
		{ X86_INS_CDQE, OP_MOVE_SIGNED },
		{ X86_INS_LEA, OP_ADDRESS },
		{ X86_INS_PUSH, OP_PUSH },
		{ X86_INS_POP, OP_POP },
		{ X86_INS_LEAVE, OP_LEAVE },
		{ X86_INS_CMP, OP_COMPARE },
		{ X86_INS_TEST, OP_TEST },
		{ X86_INS_BT, OP_TEST_BIT },
		{ X86_INS_ADD, OP_ADD },
		{ X86_INS_INC, OP_ADD },
		{ X86_INS_SUB, OP_SUBTRACT },
		{ X86_INS_DEC, OP_SUBTRACT },
		{ X86_INS_AND, OP_AND },
		{ X86_INS_OR, OP_OR },
		{ X86_INS_XOR, OP_XOR },
		{ X86_INS_NEG, OP_NEGATE },
		{ X86_INS_NOT, OP_NOT },
		{ X86_INS_SHL, OP_SHIFT_LEFT },
		{ X86_INS_SHR, OP_SHIFT_RIGHT },
		{ X86_INS_ADC, OP_ADD_CARRY },
		{ X86_INS_SBB, OP_SUBTRACT_CARRY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		if (operations[i].id == decoded->id)
			return operations[i].operation;
	if (starts_with(decoded->mnemonic, "cmov"))
		return OP_SELECT;
	return starts_with(decoded->mnemonic, "set") ? OP_SET : OP_OTHER;
}

static enum condition condition_of(const cs_x86 *x86)
{
	if (x86->opcode[0] == 0x0f)
		return x86->opcode[1] & 15;
	return (x86->opcode[0] & 0xf0) == 0x70 ? x86->opcode[0] & 15 : IF_OTHER;
}

/* capstone's list has gaps, so the operands that may be written are added to it. */
static u16 written_registers(csh handle, const cs_insn *decoded)
{
	const cs_x86 *x86 = &decoded->detail->x86;
	bool exchanges = decoded->id == X86_INS_XCHG || decoded->id == X86_INS_XADD;
	u16 set = decoded->id == X86_INS_CMPXCHG ? 1 << RAX : 0;
	cs_regs read, written;
	u8 nr_read, nr_written;

	if (cs_regs_access(handle, decoded, read, &nr_read, written, &nr_written) != CS_ERR_OK)
		return (u16) ~(1 << RSP);
	for (int i = 0; i < nr_written; i++)
		set |= register_set(written[i]);
	for (int i = 0; i < x86->op_count && i <= exchanges; i++)
		if (x86->operands[i].type == X86_OP_REG)
			set |= register_set(x86->operands[i].reg);
	return set;
}

/* Of the other operations, those that a compiler puts between a comparison and its branch. */
static bool keeps_flags(const cs_insn *decoded)
{
	return decoded->id == X86_INS_BSWAP || decoded->id == X86_INS_XCHG ||
	       decoded->id == X86_INS_CWDE || decoded->id == X86_INS_CDQ ||
	       decoded->id == X86_INS_CQO || starts_with(decoded->mnemonic, "prefetch");
}

/* Intel's syntax has the destination first. */
static void describe_data(csh handle, const cs_insn *decoded, struct insn *insn)
{
	const cs_x86 *x86 = &decoded->detail->x86;

	insn->operation = operation_of(decoded);
	if (x86->op_count > 0)
		insn->dest = describe_operand(&x86->operands[0]);
	if (x86->op_count > 1)
		insn->source = describe_operand(&x86->operands[1]);
	if (decoded->id == X86_INS_INC || decoded->id == X86_INS_DEC)
		insn->source = (struct operand){ OPERAND_NUMBER, .number = 1 };
	if (decoded->id == X86_INS_CDQE) {
		insn->dest = (struct operand){ OPERAND_REGISTER, 8, .reg = RAX };
		insn->source = (struct operand){ OPERAND_REGISTER, 4, .reg = RAX };
	}
	insn->condition = insn->operation >= OP_ADD_CARRY ? IF_BELOW : condition_of(x86);
	insn->clobbers = written_registers(handle, decoded);

	switch (insn->operation) {
	case OP_PUSH:
		insn->source = insn->dest;
		insn->dest = (struct operand){ OPERAND_OTHER };
		insn->clobbers = 1 << RSP;
		break;
	case OP_NONE:
	case OP_COMPARE:
	case OP_TEST:
	case OP_TEST_BIT:
		insn->clobbers = 0;
		insn->sets_flags = insn->operation != OP_NONE;
		break;
	case OP_MOVE:
	case OP_MOVE_SIGNED:
	case OP_ADDRESS:
	case OP_POP:
	case OP_LEAVE:
	case OP_NOT:
	case OP_SELECT:
	case OP_SET:
		break;
	default:
		insn->sets_flags = !keeps_flags(decoded);
	}
}

/* The call that ftrace puts at a function's start keeps the arguments. */
static bool is_ftrace_hook(struct kernel *kernel, const struct insn *insn)
{
	static const u8 endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	u8 first[sizeof(endbr64)] = { 0 };

	if (insn->addr == insn->symbol)
		return kernel_role(kernel, insn->addr) != ROLE_COLD;
	kernel_read(kernel, insn->symbol, first, sizeof(first));
	return insn->addr == insn->symbol + sizeof(first) &&
	       memcmp(first, endbr64, sizeof(first)) == 0;
}

static void describe_branch(struct kernel *kernel, const cs_insn *decoded, struct insn *insn)
{
	insn->operation = OP_NONE;
	insn->condition = condition_of(&decoded->detail->x86);
	if (insn->branch.flow == FLOW_COND && insn->condition == IF_OTHER)
		insn->clobbers = register_set(X86_REG_RCX);
	if (insn->branch.flow != FLOW_CALL)
		return;
	insn->sets_flags = true;
	insn->clobbers = CALLER_SAVED & ~(is_ftrace_hook(kernel, insn) ? ARGUMENT_REGISTERS : 0);
	insn->never_returns = kernel_role(kernel, insn->branch.target) == ROLE_NO_RETURN;
}

struct decoder {
	csh handle;
	cs_insn *insn;
};

static bool run_decoder(struct decoder *decoder, cs_opt_value syntax, u64 addr, const u8 *bytes,
			size_t size)
{
	uint64_t at = addr;

	if (!decoder->insn) {
		if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle) != CS_ERR_OK)
			return false;
		cs_option(decoder->handle, CS_OPT_SYNTAX, syntax);
		if (syntax == CS_OPT_SYNTAX_INTEL)
			cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
		decoder->insn = cs_malloc(decoder->handle);
	}
	return size && cs_disasm_iter(decoder->handle, &bytes, &size, &at, decoder->insn);
}

bool insn_decode(struct kernel *kernel, u64 addr, struct insn *insn)
{
	/* capstone describes operands reliably only in Intel's syntax. */
	static struct decoder intel;
	u8 bytes[MAX_INSN];
	size_t size = kernel_read(kernel, addr, bytes, sizeof(bytes));

	if (!run_decoder(&intel, CS_OPT_SYNTAX_INTEL, addr, bytes, size))
		return false;
	memset(insn, 0, sizeof(*insn));
	insn->addr = addr;
	insn->symbol = symtab_find(&kernel->symtab, addr)->addr;
	insn->size = intel.insn->size;
	insn->branch = branch_at(kernel, addr);
	insn->is_nop = intel.insn->id == X86_INS_NOP;
	if (insn->branch.flow == FLOW_NEXT)
		describe_data(intel.handle, intel.insn, insn);
	else
		describe_branch(kernel, intel.insn, insn);
	return true;
}

char *insn_text(struct kernel *kernel, const struct insn *insn)
{
	static struct decoder att;
	u8 bytes[MAX_INSN];
	size_t size = kernel_read(kernel, insn->addr, bytes, sizeof(bytes));

	if (!run_decoder(&att, CS_OPT_SYNTAX_ATT, insn->addr, bytes, size))
		return xstrdup("?");
	return xprintf("%.18s%s%.60s", att.insn->mnemonic, *att.insn->op_str ? " " : "",
		       att.insn->op_str);
}
#else
const bool have_disassembler = false;

bool insn_decode(struct kernel *kernel, u64 addr, struct insn *insn)
{
	return false;
}

char *insn_text(struct kernel *kernel, const struct insn *insn)
{
	return xstrdup("?");
}
#endif
