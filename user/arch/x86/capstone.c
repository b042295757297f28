// SPDX-License-Identifier: GPL-2.0
/* What an instruction does to registers, memory and flags, as capstone decodes it. */
#include <capstone.h>

#include "arch/x86/decode.h"

const bool have_disassembler = true;

/* capstone lists r8 to r15 in order, for each width. */
static int register_number(unsigned int reg)
{
	static const x86_reg names[][4] = {
		{ X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL },
		{ X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL },
		{ X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL },
		{ X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL },
		{ X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
		{ X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
		{ X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
		{ X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
		{ X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B },
	};

	for (int number = 0; number < NR_REGISTERS; number++)
		for (size_t width = 0; width < ARRAY_SIZE(names[0]); width++)
			if (names[MIN(number, 8)][width] + MAX(number - 8, 0) == reg)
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
	u16 set = decoded->id == X86_INS_CMPXCHG ? 1 << REG_RESULT : 0;
	cs_regs read, written;
	u8 nr_read, nr_written;

	if (cs_regs_access(handle, decoded, read, &nr_read, written, &nr_written) != CS_ERR_OK)
		return (u16) ~(1 << REG_STACK);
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
		insn->dest = (struct operand){ OPERAND_REGISTER, 8, .reg = REG_RESULT };
		insn->source = (struct operand){ OPERAND_REGISTER, 4, .reg = REG_RESULT };
	}
	insn->condition = insn->operation >= OP_ADD_CARRY ? IF_BELOW : condition_of(x86);
	insn->clobbers = written_registers(handle, decoded);

	switch (insn->operation) {
	case OP_PUSH:
		insn->source = insn->dest;
		insn->dest = (struct operand){ OPERAND_OTHER };
		insn->clobbers = 1 << REG_STACK;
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

static void describe_branch(const cs_insn *decoded, struct insn *insn)
{
	insn->operation = OP_NONE;
	insn->condition = condition_of(&decoded->detail->x86);
	insn->sets_flags = insn->branch.flow == FLOW_CALL;
	if (insn->branch.flow == FLOW_CALL)
		insn->clobbers = CALLER_SAVED;
	else if (insn->branch.flow == FLOW_COND && insn->condition == IF_OTHER)
		insn->clobbers = register_set(X86_REG_RCX);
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

bool decode_insn(struct insn *insn, const u8 *bytes, size_t size)
{
	/* capstone describes operands reliably only in Intel's syntax. */
	static struct decoder intel;

	if (!run_decoder(&intel, CS_OPT_SYNTAX_INTEL, insn->addr, bytes, size))
		return false;
	insn->size = intel.insn->size;
	insn->is_nop = intel.insn->id == X86_INS_NOP;
	if (insn->branch.flow == FLOW_NEXT)
		describe_data(intel.handle, intel.insn, insn);
	else
		describe_branch(intel.insn, insn);
	return true;
}

char *decode_text(u64 addr, const u8 *bytes, size_t size)
{
	static struct decoder att;

	if (!run_decoder(&att, CS_OPT_SYNTAX_ATT, addr, bytes, size))
		return xstrdup("?");
	return xprintf("%.18s%s%.60s", att.insn->mnemonic, *att.insn->op_str ? " " : "",
		       att.insn->op_str);
}
