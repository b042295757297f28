// SPDX-License-Identifier: GPL-2.0
#include "base/io.h"
#include "model/stepped.h"
#include "symbols/thunks.h"

#define PAGE 4096ULL

bool thunks_are_made(void)
{
	return file_has(VULNERABILITIES "indirect_target_selection", "thunks") &&
	       !file_has(VULNERABILITIES "spectre_v2", "Retpolines");
}

static bool name_page(struct kernel *kernel, u64 addr)
{
	u8 bytes[BARE_THUNK_SIZE];

	if (!is_kernel_address(addr) || symtab_find(&kernel->symtab, addr) ||
	    code_read(&kernel->code, addr, bytes, sizeof(bytes)) < sizeof(bytes) ||
	    !is_bare_thunk(bytes))
		return false;
	symtab_insert(&kernel->symtab, addr - addr % PAGE, PAGE, "__x86_indirect_its_thunks",
		      CORE_IMAGE);
	return true;
}

bool thunks_name(struct kernel *kernel, const struct hit *hit)
{
	struct stepped stepped;
	bool is_new = false;

	for (size_t i = 0; i < hit->nr_branches; i++) {
		is_new |= name_page(kernel, hit_branch(hit, i).from);
		is_new |= name_page(kernel, hit_branch(hit, i).to);
	}
	if (hit->path && stepped_begin(&stepped, hit))
		while (stepped_next(&stepped))
			if (stepped.flags & LBRCAP_STEP_JUMPED)
				is_new |= name_page(kernel, stepped.position);
	return is_new;
}
