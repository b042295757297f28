/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's instructions by address. A branch to a thunk counts as the one that it replaces. */
#ifndef LBRCAP_SYMBOLS_INSN_H
#define LBRCAP_SYMBOLS_INSN_H

#include "arch/x86/decode.h"
#include "symbols/kernel.h"

/* Needs no disassembler. FLOW_NEXT is also the answer where the code can't be read. */
struct branch branch_at(struct kernel *kernel, u64 addr);

/* Returns false if the code can't be read or decoded, as always without a disassembler. */
bool insn_decode(struct kernel *kernel, u64 addr, struct insn *insn);
/* The same through a cache, or NULL. The result lasts until cfg_forget(). */
const struct insn *insn_at(struct kernel *kernel, u64 addr);

/* Whether it begins with ftrace's hook, idle or not. */
bool function_has_hook(struct kernel *kernel, u64 function);
/* The same for a callee off the path. A yes is noted, since a recording then needs its code. */
bool callee_is_plain_c(struct kernel *kernel, u64 callee);

static inline bool insn_same_function(const struct kernel *kernel, const struct insn *a,
				      const struct insn *b)
{
	return a->symbol == b->symbol || kernel_same_function(kernel, a->addr, b->addr);
}

/* Where no instruction runs on into @addr: whether it has the zeros after a module's last function.
 */
bool code_has_ended(struct kernel *kernel, u64 addr);

#endif
