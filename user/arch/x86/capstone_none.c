// SPDX-License-Identifier: GPL-2.0
/* A reader without capstone knows branches, and no other instruction. */
#include "arch/x86/decode.h"

const bool have_disassembler = false;

bool decode_insn(struct insn *insn, const u8 *bytes, size_t size)
{
	return false;
}

char *decode_text(u64 addr, const u8 *bytes, size_t size)
{
	return xstrdup("?");
}
