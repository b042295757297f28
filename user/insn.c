// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "insn.h"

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

static int register_home(unsigned int reg)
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

	for (int home = 0; home < NR_REGISTERS; home++)
		for (size_t width = 0; width < ARRAY_SIZE(names[0]); width++)
			if (names[home][width] == reg)
				return home;
	return HOME_NONE;
}

static int operand_home(const cs_x86_op *op)
{
	if (op->type == X86_OP_REG && op->size >= 4)
		return register_home(op->reg);
	if (op->type != X86_OP_MEM || op->size < 4 || op->mem.index != X86_REG_INVALID ||
	    (op->mem.base != X86_REG_RSP && op->mem.base != X86_REG_RBP))
		return HOME_NONE;
	return NR_REGISTERS + 2 * (u16)op->mem.disp + (op->mem.base == X86_REG_RBP);
}

static void describe_writes(csh handle, const cs_insn *decoded, struct insn *insn)
{
	cs_regs read, written;
	u8 nr_read, nr_written;

	if (cs_regs_access(handle, decoded, read, &nr_read, written, &nr_written) != CS_ERR_OK)
		return;
	for (int i = 0; i < nr_written; i++) {
		if (register_home(written[i]) != HOME_NONE)
			insn->clobbers |= 1 << register_home(written[i]);
		insn->sets_flags |= written[i] == X86_REG_EFLAGS;
	}
}

/* Intel's syntax has the destination first. */
static void describe_data(const cs_insn *decoded, struct insn *insn)
{
	const cs_x86 *x86 = &decoded->detail->x86;
	const cs_x86_op *first = &x86->operands[0], *second = &x86->operands[1];

	switch (decoded->id) {
	case X86_INS_CDQE:
		insn->dest = insn->source = HOME_RAX;
		break;
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVSXD:
		insn->dest = operand_home(first);
		insn->source = operand_home(second);
		insn->is_load = second->type == X86_OP_IMM;
		break;
	case X86_INS_OR: /* "or $-1" is the short way to load -EPERM */
		insn->dest = operand_home(first);
		insn->is_load = second->type == X86_OP_IMM && (s32)second->imm == -1;
		break;
	case X86_INS_TEST:
	case X86_INS_CMP:
		insn->clobbers = 0;
		insn->sets_flags = true;
		if (second->type == X86_OP_IMM || operand_home(first) == operand_home(second))
			insn->tested = operand_home(first);
		break;
	default:
		if (x86->op_count && (first->access & CS_AC_WRITE))
			insn->dest = operand_home(first);
		insn->is_select = starts_with(decoded->mnemonic, "cmov");
		if (insn->is_select)
			insn->source = operand_home(second);
	}
	if (insn->is_load)
		insn->constant = first->size == 4 ? (s32)second->imm : second->imm;
}

/* Unlike operand_home(), of any width. */
static int register_of(const cs_x86_op *op)
{
	return op->type == X86_OP_REG ? register_home(op->reg) : HOME_NONE;
}

static void describe_formula(const cs_insn *decoded, struct insn *insn)
{
	const cs_x86_op *first = &decoded->detail->x86.operands[0], *second = first + 1;
	int input = second->type == X86_OP_IMM ? register_of(first) : HOME_NONE;
	u32 scale = 1, addend = 0, mask = ~0U, imm = second->imm;

	switch (decoded->id) {
	case X86_INS_SBB:
		insn->flag_value = register_of(first) == register_of(second) ? -1 : 0;
		return;
	case X86_INS_MOVZX:
		input = register_of(second);
		break;
	case X86_INS_NEG:
	case X86_INS_NOT:
		input = register_of(first);
		scale = -1;
		addend = decoded->id == X86_INS_NOT ? -1 : 0;
		break;
	case X86_INS_AND:
		mask = imm;
		break;
	case X86_INS_ADD:
	case X86_INS_SUB:
		addend = decoded->id == X86_INS_ADD ? imm : -imm;
		break;
	case X86_INS_SHL:
		scale = 1U << (imm & 31);
		break;
	case X86_INS_LEA:
		input = register_home(second->mem.index ? second->mem.index : second->mem.base);
		if (second->mem.base && register_home(second->mem.base) != input)
			return;
		scale = (second->mem.index ? second->mem.scale : 0) + (second->mem.base != 0);
		addend = second->mem.disp;
		break;
	default:
		if (starts_with(decoded->mnemonic, "set")) {
			insn->flag_value = 1;
			insn->dest = register_of(first);
		}
		return;
	}
	insn->formula.input = input;
	insn->formula.scale = scale;
	insn->formula.addend = addend;
	insn->formula.mask = mask;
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
	static struct decoder intel, att;
	u8 bytes[MAX_INSN];
	size_t size = kernel_read(kernel, addr, bytes, sizeof(bytes));

	if (!run_decoder(&intel, CS_OPT_SYNTAX_INTEL, addr, bytes, size) ||
	    !run_decoder(&att, CS_OPT_SYNTAX_ATT, addr, bytes, size))
		return false;
	memset(insn, 0, sizeof(*insn));
	insn->addr = addr;
	insn->size = intel.insn->size;
	insn->branch = branch_at(kernel, addr);
	insn->is_nop = intel.insn->id == X86_INS_NOP;
	insn->dest = insn->source = insn->tested = insn->formula.input = HOME_NONE;
	if (!insn->is_nop) {
		describe_writes(intel.handle, intel.insn, insn);
		describe_data(intel.insn, insn);
		describe_formula(intel.insn, insn);
	}
	snprintf(insn->text, sizeof(insn->text), "%.18s%s%.60s", att.insn->mnemonic,
		 *att.insn->op_str ? " " : "", att.insn->op_str);
	return true;
}
#else
const bool have_disassembler = false;

bool insn_decode(struct kernel *kernel, u64 addr, struct insn *insn)
{
	return false;
}
#endif
