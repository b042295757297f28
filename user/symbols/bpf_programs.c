// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "arch/x86/abi.h"
#include "base/table.h"
#include "symbols/bpf_programs.h"

#define PROG_GET_NEXT_ID 11 /* the headers of the oldest systems lack it */

/* 0 if there is none, or the kernel doesn't tell. */
static u32 id_after(u32 id)
{
	struct {
		u32 start, next;
	} ids = { id };

	return syscall(SYSCALL_BPF, PROG_GET_NEXT_ID, &ids, sizeof(ids)) ? 0 : ids.next;
}

bool bpf_programs_have_grown(const struct bpf_programs *known)
{
	return id_after(known->newest);
}

bool bpf_programs_have_changed(struct bpf_programs *known)
{
	u64 before = known->hash;

	*known = (struct bpf_programs){ 0 };
	for (u32 id = 0; (id = id_after(id));)
		*known = (struct bpf_programs){ id, hash_mix(known->hash, id) };
	return known->hash != before;
}
