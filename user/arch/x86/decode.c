// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/decode.h"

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

static struct branch decode_opcode(u64 addr, const u8 *op)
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

struct branch decode_branch(u64 addr, const u8 *bytes, size_t size)
{
	u8 padded[2 * MAX_INSN] = { 0 }; /* zeros are neither a prefix nor a branch */
	size_t skip = 0;

	memcpy(padded, bytes, MIN(size, MAX_INSN));
	while (is_prefix(padded[skip]))
		skip++;
	return decode_opcode(addr + skip, padded + skip);
}

bool may_branch_far(u8 first_byte)
{
	return first_byte == 0xe8 || first_byte == 0xe9;
}

size_t entry_prefix_size(const u8 *bytes)
{
	static const u8 endbr64[MAX_ENTRY_PREFIX] = { 0xf3, 0x0f, 0x1e, 0xfa };

	return memcmp(bytes, endbr64, sizeof(endbr64)) == 0 ? sizeof(endbr64) : 0;
}
