// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/string.h>

#include "arch/x86/text.h"
#include "base/ksym.h"
#include "compat/ftrace.h"
#include "compat/kprobes.h"
#include "compat/uaccess.h"

#define OPCODE_PUSH_RSP	    0x54
#define OPCODE_PUSH_RBP	    0x55
#define OPCODE_PUSH_IMM8    0x6a
#define OPCODE_RET	    0xc3
#define OPCODE_INT3	    0xcc
#define OPCODE_INDIRECT	    0xff
#define MODRM_JUMP_REGISTER 0xe0 /* plus its number */
#define PREFIX_REX_B	    0x41
#define PREFIX_REP	    0xf3
#define ENDBR_SIZE	    4
#define TAIL_SIZE	    16 /* an even number of bytes, which any instruction fits into */

#define OPTIMIZER_TIMEOUT (5 * HZ)

static bool starts_with(unsigned long addr, const char *bytes, size_t size)
{
	u8 text[REL32_INSN_SIZE];

	return (long)addr < 0 && !copy_from_kernel_nofault(text, (void *)addr, size) &&
	       !memcmp(text, bytes, size);
}

int text_opcode(unsigned long addr)
{
	u8 opcode;

	return copy_from_kernel_nofault(&opcode, (void *)addr, 1) ? -EFAULT : opcode;
}

unsigned long text_target(unsigned long addr)
{
	const struct {
		u8 opcode;
		s32 distance;
	} __packed *insn = (void *)addr;

	if (insn->opcode != OPCODE_CALL && insn->opcode != OPCODE_JUMP)
		return 0;
	return addr + REL32_INSN_SIZE + insn->distance;
}

bool text_may_call(const struct extent *caller, unsigned long callee)
{
	unsigned long addr;

	for (addr = caller->start; extent_has(caller, addr + REL32_INSN_SIZE - 1); addr++)
		if (text_target(addr) == callee)
			return true;
	return false;
}

/* Or ERETS, which takes its place with FRED. */
bool text_is_iret(unsigned long addr)
{
	return starts_with(addr, "\x48\xcf", 2) || starts_with(addr, "\xf2\x0f\x01\xca", 4);
}

bool text_is_its_thunk(unsigned long addr)
{
	u8 text[3];

	if (addr < MODULES_VADDR)
		return false;
	if (text_opcode(addr) == PREFIX_REX_B)
		addr++;
	return !copy_from_kernel_nofault(text, (void *)addr, sizeof(text)) &&
	       text[0] == OPCODE_INDIRECT && (text[1] & ~7) == MODRM_JUMP_REGISTER &&
	       text[2] == OPCODE_INT3;
}

bool text_may_return(unsigned long addr)
{
	int opcode = text_opcode(addr);

	return opcode == OPCODE_RET || opcode == PREFIX_REP || opcode == OPCODE_JUMP;
}

/* The kernel seals an ENDBR that it doesn't need with one of two other instructions. */
unsigned long text_first_insn(unsigned long function)
{
	if (starts_with(function, "\xf3\x0f\x1e\xfa", ENDBR_SIZE) ||
	    starts_with(function, "\x66\x0f\x1f\x00", ENDBR_SIZE) ||
	    starts_with(function, "\x0f\x1f\x40\xd6", ENDBR_SIZE))
		return function + ENDBR_SIZE;
	return function;
}

static bool is_idle_hook(unsigned long addr)
{
	return starts_with(addr, "\x0f\x1f\x44\x00\x00", REL32_INSN_SIZE) ||
	       starts_with(addr, "\x66\x66\x66\x66\x90", REL32_INSN_SIZE);
}

bool text_is_idle_hook_of_frame(unsigned long addr)
{
	return is_idle_hook(addr) && text_opcode(addr + REL32_INSN_SIZE) == OPCODE_PUSH_RBP;
}

/* A lone tracer has a trampoline of its own, among the modules. Several share one in vmlinux. */
bool text_hook_is_shared(unsigned long addr)
{
	return FTRACE_HAS_TRAMPOLINES && text_target(addr) < MODULES_VADDR;
}

/* Of the jump at @addr, where that may be no instruction at all; else 0. */
static unsigned long jump_target(unsigned long addr)
{
	if (text_opcode(addr) != OPCODE_JUMP || text_opcode(addr + REL32_INSN_SIZE - 1) < 0)
		return 0;
	return text_target(addr);
}

bool text_jumps_to_return(unsigned long addr)
{
	unsigned long target = jump_target(addr);

	return target && text_opcode(target) == OPCODE_RET;
}

/* A kprobe's trampoline is generated code that begins by pushing %ss or %rsp. */
static bool is_kprobe_trampoline(unsigned long addr)
{
	int opcode = addr >= MODULES_VADDR && addr < MODULES_END ? text_opcode(addr) : 0;
	struct symbol symbol;

	return (opcode == OPCODE_PUSH_RSP || opcode == OPCODE_PUSH_IMM8) &&
	       (!symbol_find(&symbol, addr) || symbol.is_generated);
}

bool text_is_covered(unsigned long addr)
{
	unsigned long jump;

	for (jump = addr - (REL32_INSN_SIZE - 1); jump < addr; jump++)
		if (is_kprobe_trampoline(jump_target(jump)))
			return true;
	return false;
}

unsigned long text_jump_back(unsigned long copy, unsigned long addr)
{
	unsigned long size;

	for (size = 1; size + REL32_INSN_SIZE <= MAX_INSN_SIZE; size++)
		if (jump_target(copy + size) == addr + size)
			return addr + size;
	return 0;
}

bool symbol_is_thunk(const struct symbol *symbol)
{
	return symbol_has_any(symbol, "indirect_thunk", "return_thunk", "its_thunk", "_safe_ret",
			      "_untrain_ret", "__x86_retpoline", "__x86_indirect");
}

bool symbol_is_fragment(const struct symbol *symbol)
{
	return symbol_has_any(symbol, ".cold", "__pfx_", "__cfi_");
}

bool symbol_handles_probes(const struct symbol *symbol)
{
	return symbol_is_thunk(symbol) ||
	       symbol_has_any(symbol, "int3", "kprobe", "kretprobe", "rethook", "ftrace_",
			      "__fentry__", "text_poke", "kgdb_", "pre_handler",
			      "optimized_callback", "trampoline_handler", "objpool_push",
			      "objpool_pop", "__SCT__", "__pfx_", "__cfi_");
}

/*
 * The bytes alone can't tell, since a call or a static branch looks the same. Nor can ftrace alone,
 * which may answer with the hook of an overridden weak function that follows.
 */
unsigned long text_hook(const struct extent *function)
{
	static struct ftrace_ops never_registered;
	unsigned long first = text_first_insn(function->start);
	int opcode = text_opcode(first);

	/* It is a trap while ftrace changes it. */
	if (!is_idle_hook(first) && opcode != OPCODE_CALL && opcode != OPCODE_JUMP &&
	    opcode != OPCODE_INT3)
		return 0;
	if (ftrace_set_filter_ip(&never_registered, first, 0, 1))
		return 0;
	ftrace_empty_filter(&never_registered);
	return first;
}

static void ignore_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *fregs)
{
}

/*
 * ftrace allows one such tracer on a hook, so this tries to be it. After a refusal an old kernel
 * keeps the trampoline, which is one for each load of lbrcap, since the ops is static.
 */
bool text_hook_is_diverted(unsigned long addr)
{
	static struct ftrace_ops rival = {
		.func = ignore_call,
		.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY,
	};
	int err;

	if (is_idle_hook(addr) || ftrace_set_filter_ip(&rival, addr, 0, 1))
		return false;
	err = register_ftrace_function(&rival);
	if (!err)
		unregister_ftrace_function(&rival);
	ftrace_wait_for_callbacks();
	ftrace_empty_filter(&rival);
	return err == -EBUSY;
}

/*
 * To see whether a kprobe can be a jump, the kernel decodes all up to the next symbol. A module's
 * last function runs on to the end of its page, through zeros that read as instructions in pairs.
 * With one left over the kernel reads the next page, which since Linux 6.4 isn't mapped.
 *
 * Before that it decodes only as far as the kprobe, and refuses one that is inside an instruction.
 * So one among the zeros shows how they pair up, and does no harm.
 */
bool text_has_loose_end(const struct extent *function)
{
	unsigned long end = function->start + function->size;
	struct kprobe kp = { .addr = (void *)(end - TAIL_SIZE), .flags = KPROBE_FLAG_DISABLED };
	u8 tail[TAIL_SIZE];

	if (text_opcode(end) >= 0 || text_opcode(end - 1) > 0)
		return false;
	if (function->size < TAIL_SIZE || copy_from_kernel_nofault(tail, kp.addr, TAIL_SIZE) ||
	    memchr_inv(tail, 0, TAIL_SIZE) || register_kprobe(&kp))
		return true;
	unregister_kprobe(&kp);
	return false;
}

/*
 * Of the exported functions, only a kprobe's registration looks up a name. The kernel fills in the
 * address even if it goes on to refuse it.
 */
unsigned long text_function_named(const char *name)
{
	struct kprobe kp = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };

	if (!register_kprobe(&kp))
		unregister_kprobe(&kp);
	return kp.addr ? function_at(kp.addr).start : 0;
}

unsigned long text_hook_by_name(const char *name)
{
	struct extent function = function_at((void *)text_function_named(name));

	return function.size ? text_hook(&function) : 0;
}

void text_wait_for(unsigned long addr, int opcode, unsigned long since)
{
	while (text_opcode(addr) != opcode && time_before(jiffies, since + OPTIMIZER_TIMEOUT))
		msleep(1);
}
