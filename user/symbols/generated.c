// SPDX-License-Identifier: GPL-2.0
#include "base/io.h"
#include "model/stepped.h"
#include "symbols/generated.h"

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

/* Calls @test for every address that the hit may show. Returns whether it has held for any. */
static bool test_addresses(struct kernel *kernel, const struct hit *hit,
			   bool (*test)(struct kernel *kernel, u64 addr))
{
	struct stepped stepped;
	bool holds = false;

	for (size_t i = 0; i < hit->nr_branches; i++) {
		holds |= test(kernel, hit_branch(hit, i).from);
		holds |= test(kernel, hit_branch(hit, i).to);
	}
	for (size_t i = 0; i < hit->head.nr_stack; i++)
		holds |= test(kernel, hit->stack[i]);
	if (hit->path && stepped_begin(&stepped, hit))
		while (stepped_next(&stepped))
			if (stepped.flags & LBRCAP_STEP_JUMPED)
				holds |= test(kernel, stepped.position);
	return holds;
}

bool thunks_name(struct kernel *kernel, const struct hit *hit)
{
	return test_addresses(kernel, hit, name_page);
}

static bool may_be_bpf(struct kernel *kernel, u64 addr)
{
	const struct symbol *symbol = symtab_find(&kernel->symtab, addr);

	return addr >= KERNEL_MAP && addr != HIDDEN_ADDRESS &&
	       (!symbol || is_generated_module(symbol_module(&kernel->symtab, symbol)));
}

bool bpf_rename(struct kernel *kernel, const struct hit *hit)
{
	if (!test_addresses(kernel, hit, may_be_bpf))
		return false;
	kernel_read_again(kernel);
	return true;
}
