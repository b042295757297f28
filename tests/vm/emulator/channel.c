// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A byte stream between a guest program and the socket named by the CPU's "channel-fd".
 *
 * It is an instruction and not a device, so it needs no driver and works under lockdown:
 * cpuid with a leaf below in eax, a buffer in rbx and its length in rcx. That moves at most
 * the rest of the buffer's first page, and leaves the count, or -1, in rax. The whole machine
 * stands still while the socket blocks, so a guest receives only what it knows to be coming.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "channel.h"

#define LEAF_SEND    0x4c425201
#define LEAF_RECEIVE 0x4c425202

bool channel_call(CPUX86State *env, uintptr_t retaddr)
{
	int fd = env_archcpu(env)->channel_fd;
	uint32_t leaf = env->regs[R_EAX];
	target_ulong address = env->regs[R_EBX];
	size_t length = MIN(env->regs[R_ECX], TARGET_PAGE_SIZE - address % TARGET_PAGE_SIZE);
	bool send = leaf == LEAF_SEND;
	ssize_t moved;
	void *buffer;

	if (fd < 0 || (leaf != LEAF_SEND && leaf != LEAF_RECEIVE))
		return false;

	/* A page fault leaves from here, and the guest then repeats the instruction. */
	buffer = probe_access(env, address, length, send ? MMU_DATA_LOAD : MMU_DATA_STORE,
			      cpu_mmu_index(env, false), retaddr);
	do {
		moved = send ? write(fd, buffer, length) : read(fd, buffer, length);
	} while (moved < 0 && errno == EINTR);
	env->regs[R_EAX] = moved;
	return true;
}
