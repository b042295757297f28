/* SPDX-License-Identifier: GPL-2.0 */
/* How an x86-64 kernel uses its registers, and the functions that its compiler adds. */
#ifndef LBRCAP_ARCH_X86_ABI_H
#define LBRCAP_ARCH_X86_ABI_H

#include "base/util.h"

/* The general registers, by their numbers in the encoding. */
#define REG_RESULT   0 /* rax */
#define REG_STACK    4 /* rsp */
#define REG_FRAME    5 /* rbp */
#define REG_DEST     7 /* rdi, at which a string instruction writes */
#define NR_REGISTERS 16
#define NO_REGISTER  (-1)

/* Sets of registers, as the calling convention has them. */
#define ARGUMENT_REGISTERS 0x03c6 /* rcx, rdx, rsi, rdi, r8 and r9 */
#define CALLER_SAVED	   0x0fc7 /* those, rax, r10 and r11 */

#define KERNEL_MAP 0xffffffff80000000ULL /* all code lies above it */
#define KERNEL_ALIGN \
	0x200000ULL /* KASLR moves vmlinux by a multiple of it, and a module by pages */
#define PAGE	     4096ULL
#define SYSCALL_BPF  321
#define UNMOVED_TEXT 0xffffffff81000000ULL /* _stext without KASLR */
#define ARCH_FOLDER  "/arch/x86/"	   /* in the kernel's source */

/* What a symbol is, as its name shows. Thunks stand in for branches, to stop speculation. */
enum role {
	ROLE_FUNCTION,
	ROLE_COLD,    /* the rarely run part of a function */
	ROLE_PADDING, /* before a function */

	/* A recording names all of these. */
	ROLE_INDIRECT_THUNK,
	ROLE_RETURN_THUNK,
	ROLE_NO_RETURN,
};

enum role name_role(const char *name);

/* Other code that only stops speculation. A "+0x1c" may follow the name. */
bool name_is_mitigation(const char *name);

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities/"
#define BARE_THUNK_SIZE 4

/* Whether the code is a jump through a register, with a trap behind it. */
bool is_bare_thunk(const u8 bytes[BARE_THUNK_SIZE]);

static inline bool is_thunk(enum role role)
{
	return role == ROLE_INDIRECT_THUNK || role == ROLE_RETURN_THUNK;
}

static inline bool is_kernel_address(u64 addr)
{
	return addr >> 63;
}

#endif
