// SPDX-License-Identifier: GPL-2.0
#include "symbols/insn.h"

struct branch branch_at(struct kernel *kernel, u64 addr)
{
	u8 bytes[MAX_INSN];
	struct branch branch =
		decode_branch(addr, bytes, kernel_read(kernel, addr, bytes, MAX_INSN));
	enum role role = branch.target ? kernel_role(kernel, branch.target) : ROLE_FUNCTION;

	if (role == ROLE_PADDING) {
		branch.target = kernel_past_padding(kernel, branch.target);
		role = kernel_role(kernel, branch.target);
	}
	if (branch.flow == FLOW_JUMP && role == ROLE_RETURN_THUNK)
		return (struct branch){ FLOW_RETURN, 0 };
	return (struct branch){ branch.flow, role == ROLE_INDIRECT_THUNK ? 0 : branch.target };
}

bool code_has_ended(struct kernel *kernel, u64 addr)
{
	u32 ahead = 0;

	return kernel_read(kernel, addr, (u8 *)&ahead, sizeof(ahead)) && !ahead;
}

static bool is_ftrace_call(struct kernel *kernel, const struct insn *call)
{
	u8 first[MAX_ENTRY_PREFIX] = { 0 };

	if (call->addr == call->symbol)
		return kernel_role(kernel, call->addr) != ROLE_COLD;
	kernel_read(kernel, call->symbol, first, sizeof(first));
	return call->addr == call->symbol + entry_prefix_size(first);
}

/* A function without a hook may begin with an ordinary call. */
static bool is_ftrace_entry(const struct kernel *kernel, u64 addr)
{
	const struct symbol *symbol = symtab_find(&kernel->symtab, addr);

	return !symbol || strstr(symbol_name(&kernel->symtab, symbol), "trampoline") ||
	       starts_with(symbol_name(&kernel->symtab, symbol), "ftrace_");
}

bool function_has_hook(struct kernel *kernel, u64 function)
{
	const struct insn *insn;
	u8 first[MAX_ENTRY_PREFIX] = { 0 };

	kernel_read(kernel, function, first, sizeof(first));
	insn = insn_at(kernel, function + entry_prefix_size(first));
	if (insn && insn->is_nop && insn->size == MAX_ENTRY_PREFIX) /* an ENDBR, sealed */
		insn = insn_at(kernel, insn_end(insn));
	return insn && insn->size == HOOK_SIZE && (insn->is_nop || insn->is_hook);
}

bool callee_is_plain_c(struct kernel *kernel, u64 callee)
{
	if (!callee || !function_has_hook(kernel, callee))
		return false;
	vector_for_each(known, &kernel->plain_callees)
		if (*known == callee)
			return true;
	*vector_add(&kernel->plain_callees) = callee;
	return true;
}

bool insn_decode(struct kernel *kernel, u64 addr, struct insn *insn)
{
	u8 bytes[MAX_INSN];

	*insn = (struct insn){ addr, .branch = branch_at(kernel, addr) };
	if (!decode_insn(insn, bytes, kernel_read(kernel, addr, bytes, MAX_INSN)))
		return false;
	insn->symbol = symtab_find(&kernel->symtab, addr)->addr;
	insn->role = kernel_role(kernel, addr);
	if (insn->branch.flow != FLOW_CALL)
		return true;
	if (is_ftrace_call(kernel, insn)) { /* at a function's start, so it keeps the arguments */
		insn->clobbers &= ~ARGUMENT_REGISTERS;
		insn->is_hook = is_ftrace_entry(kernel, insn->branch.target);
	}
	insn->never_returns = kernel_role(kernel, insn->branch.target) == ROLE_NO_RETURN;
	return true;
}

const struct insn *insn_at(struct kernel *kernel, u64 addr)
{
	struct insn *insn = table_get(&kernel->insns, addr), decoded;

	if (!insn && insn_decode(kernel, addr, &decoded))
		table_put(&kernel->insns, addr, insn = xmemdup(&decoded, sizeof(decoded)));
	return insn;
}
