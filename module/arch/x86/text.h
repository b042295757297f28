/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's machine code says, as it is now. In any context, unless it says otherwise. */
#ifndef LBRCAP_ARCH_X86_TEXT_H
#define LBRCAP_ARCH_X86_TEXT_H

#include "base/extent.h"

struct symbol;

#define OPCODE_CALL	0xe8
#define OPCODE_JUMP	0xe9
#define REL32_INSN_SIZE 5 /* of those two, and so of ftrace's hook and a kprobe's jump */

/* An instruction that does nothing of note, and has room for a kprobe's jump. */
#define text_room_for_jump() asm volatile("mov $0, %%eax" : : : "rax", "memory")

/* Whether a kprobe's jump at @jump would overwrite the start of another instruction, @insn. */
static inline bool text_jump_covers(unsigned long jump, unsigned long insn)
{
	return insn > jump && insn < jump + REL32_INSN_SIZE;
}

/* Whether a branch from @from is the call that returns to @next. Calls have 2 to 7 bytes. */
static inline bool is_call_before(unsigned long from, unsigned long next)
{
	return next - from >= 2 && next - from <= 7;
}

/* Negative if @addr isn't mapped. */
int text_opcode(unsigned long addr);
/* Where the call or jump at @addr, which is mapped, leads. 0 for any other instruction. */
unsigned long text_target(unsigned long addr);
/* Whether any five bytes of @caller, which is mapped, read as such a call or jump to @callee. */
bool text_may_call(const struct extent *caller, unsigned long callee);
/* The return from an interrupt. */
bool text_is_iret(unsigned long addr);
/* A bare indirect jump in the modules' area, such as the mitigation of ITS makes at boot. */
bool text_is_its_thunk(unsigned long addr);
/* A return, or what may be a jump to a return thunk. */
bool text_may_return(unsigned long addr);
/* A jump to a bare return, as that of the mitigation of ITS is. */
bool text_jumps_to_return(unsigned long addr);
/* The instruction after the ENDBR with which a function may begin. */
unsigned long text_first_insn(unsigned long function);

/* Whether ftrace's hook at @addr is idle, and followed by the start of a prologue. */
bool text_is_idle_hook_of_frame(unsigned long addr);
/* Whether the live hook at @addr calls more than one tracer. */
bool text_hook_is_shared(unsigned long addr);
/* Whether the instruction starts under a kprobe's jump, and so runs from a copy. */
bool text_is_covered(unsigned long addr);
/* Where a kprobe's @copy of the instruction at @addr jumps back to; 0 if it is stepped instead. */
unsigned long text_jump_back(unsigned long copy, unsigned long addr);

/* The stand-ins for returns and indirect branches, which all code shares. */
bool symbol_is_thunk(const struct symbol *symbol);
/* Parts of a function that have a symbol, and are never called. */
bool symbol_is_fragment(const struct symbol *symbol);
/* Every kernel's own blacklist has had holes in the code that handles probes. */
bool symbol_handles_probes(const struct symbol *symbol);

/* These may sleep. The address of ftrace's hook in a function, or 0 if it has none. */
unsigned long text_hook(const struct extent *function);
/* Whether a tracer on the hook at @addr may send its calls elsewhere. ftrace has to be on. */
bool text_hook_is_diverted(unsigned long addr);
/* Whether registering a kprobe in it, other than on ftrace's hook, may crash the kernel. */
bool text_has_loose_end(const struct extent *function);
/* The start of the function "name" or "module:name", or 0. */
unsigned long text_function_named(const char *name);
unsigned long text_hook_by_name(const char *name);
/* Gives the kernel's optimizer of kprobes, set to work at the jiffy @since, time to patch @addr. */
void text_wait_for(unsigned long addr, int opcode, unsigned long since);

#endif
