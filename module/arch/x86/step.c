// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <asm/debugreg.h>
#include <asm/msr-index.h>

#include "arch/x86/step.h"
#include "compat/processor.h"

#define MAX_INSN_BYTES 15
#define MAX_ROUNDS     512 /* of a string instruction. A longer one would use up the budget */

#define PREFIX_REP	0xf3
#define PREFIX_REPNE	0xf2
#define MODRM_REG(byte) ((byte) >> 3 & 7)
#define MODRM_REGISTERS 0xc0 /* from here on, it names no memory */

#define KIND(name)	((struct next_insn){ INSN_##name })
#define MAY_JUMP(bytes) ((struct next_insn){ INSN_MAY_JUMP, bytes })
#define IF(holds, name) ((holds) ? KIND(name) : KIND(PLAIN))

/*
 * The return trap is "lock nop", an invalid opcode. An int3 would pass through kprobes first, and
 * kill two kinds of kernel: a jprobe forgets its handler at any int3 but its own, and Linux 5.13 to
 * 5.19 and RHEL 9 follow a NULL pointer at one that comes after a kprobe's single step. A ud2 would
 * have the kernel search its table of bugs. An unwinder looks at the byte before the trap.
 */
/* clang-format off */
asm(".pushsection .text\n"
    ".type step_return_trap_code, @function\n"
    "step_return_trap_code:\n"
    "int3\n"
    ".globl step_return_trap\n"
    "step_return_trap:\n"
    ANNOTATE_NOENDBR "\n"
    ".byte 0xf0, 0x90\n"
    "int3\n"
    ".size step_return_trap_code, . - step_return_trap_code\n"
    ".popsection");
/* clang-format on */
void step_return_trap_code(void);
STACK_FRAME_NON_STANDARD(step_return_trap_code);

static bool is_prefix(u8 byte)
{
	switch (byte) {
	case 0x26: /* segments */
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x64 ... 0x67: /* and sizes */
	case 0x40 ... 0x4f: /* REX */
	case 0xf0:	    /* lock */
	case PREFIX_REPNE:
	case PREFIX_REP:
		return true;
	default:
		return false;
	}
}

/* The group 0f 01 has the descriptor tables, swapgs, and all that enters a virtual machine. */
static bool is_harmless_in_system_group(u8 modrm)
{
	switch (modrm) {
	case 0xca: /* clac, stac */
	case 0xcb:
	case 0xd0: /* xgetbv */
	case 0xee: /* rdpkru, wrpkru */
	case 0xef:
	case 0xf9: /* rdtscp */
		return true;
	default:
		return modrm < MODRM_REGISTERS && MODRM_REG(modrm) == 7; /* invlpg */
	}
}

/* A trap's handler needs the base of %gs, and a debug exception changes DEBUGCTL. */
static bool is_delicate_msr(u32 msr)
{
	return msr == MSR_GS_BASE || msr == MSR_IA32_DEBUGCTLMSR;
}

/* Where it goes can't tell, since the target of a branch may be the next instruction. */
static bool is_taken(u8 opcode, unsigned long flags)
{
	bool carry = flags & X86_EFLAGS_CF, zero = flags & X86_EFLAGS_ZF;
	bool sign = flags & X86_EFLAGS_SF, overflow = flags & X86_EFLAGS_OF;
	const bool conditions[] = {
		overflow,
		carry,
		zero,
		carry || zero,
		sign,
		flags & X86_EFLAGS_PF,
		sign != overflow,
		zero || sign != overflow,
	};

	return conditions[opcode >> 1 & 7] != (opcode & 1); /* each odd one is an opposite */
}

/* @op follows the byte 0x0f. */
static struct next_insn look_at_two_bytes(const u8 *op, const struct pt_regs *regs)
{
	switch (op[0]) {
	case 0x01:
		return IF(!is_harmless_in_system_group(op[1]), DELICATE);
	case 0x00:	    /* ltr, lldt */
	case 0x05 ... 0x07: /* syscall, clts, sysret */
	case 0x21 ... 0x23: /* the debug registers, and a write to a control register */
	case 0x34 ... 0x35: /* sysenter, sysexit */
	case 0xa9:	    /* pop %gs */
	case 0xb2:	    /* lss */
	case 0xb5:	    /* lgs */
		return KIND(DELICATE);
	case 0x30: /* wrmsr */
		return IF(is_delicate_msr(regs->cx), DELICATE);
	case 0xae: /* wrgsbase */
		return IF(op[1] >= MODRM_REGISTERS && MODRM_REG(op[1]) == 3, DELICATE);
	case 0x0b: /* ud2 and ud1: after a WARN, the next step has run one more instruction */
	case 0xb9:
		return KIND(JUMP);
	case 0x40 ... 0x4f: /* cmov */
	case 0x90 ... 0x9f: /* setcc */
		return KIND(READS_FLAGS);
	case 0x80 ... 0x8f:
		return is_taken(op[0], regs->flags) ? KIND(JUMP) : MAY_JUMP(6);
	default:
		return KIND(PLAIN);
	}
}

static struct next_insn look_at_opcode(const u8 *op, bool is_repeated, const struct pt_regs *regs)
{
	switch (op[0]) {
	case 0x0f:
		return look_at_two_bytes(op + 1, regs);
	case 0x10 ... 0x15: /* adc, sbb */
	case 0x18 ... 0x1d:
		return KIND(READS_FLAGS);
	case 0x80 ... 0x83:
		return IF(MODRM_REG(op[1]) == 2 || MODRM_REG(op[1]) == 3, READS_FLAGS);
	case 0x70 ... 0x7f:
		return is_taken(op[0], regs->flags) ? KIND(JUMP) : MAY_JUMP(2);
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		return MAY_JUMP(2);
	case 0x90: /* A hypervisor may take a pause for itself, and leave out its trap. */
		return is_repeated ? MAY_JUMP(1) : KIND(PLAIN);
	case 0xfb: /* No interrupt may come between sti and a hlt or mwait. */
		if (op[1] == 0xf4 || (op[1] == 0x0f && op[2] == 0x01))
			return KIND(DELICATE);
		return (struct next_insn){ INSN_ALLOWS_INTERRUPTS, 1 };
	case 0x9c:
		return KIND(SAVES_FLAGS);
	case 0x6c ... 0x6f:
	case 0xa4 ... 0xa7: /* movs, cmps */
	case 0xaa ... 0xaf: /* stos, lods, scas */
		return is_repeated && regs->cx > MAX_ROUNDS ? KIND(OPAQUE) :
							      IF(is_repeated, REPEATED);
	case 0xc2 ... 0xc3: /* ret */
	case 0xe9:
	case 0xeb:
		return KIND(JUMP);
	case 0xe8:
		return KIND(CALL);
	case 0xcc: /* another's probe, which would run one instruction unseen */
		return KIND(OPAQUE);
	case 0xc7: /* xbegin */
		return IF(op[1] == 0xf8, DELICATE);
	case 0x8e:	    /* a write to a segment register */
	case 0xca ... 0xcb: /* lret */
	case 0xcd ... 0xcf: /* int, iret */
	case 0xf1:
	case 0xf4: /* hlt */
		return KIND(DELICATE);
	case 0xff:
		if (MODRM_REG(op[1]) == 2 || MODRM_REG(op[1]) == 4)
			return MODRM_REG(op[1]) == 2 ? KIND(CALL) : KIND(JUMP);
		return IF(MODRM_REG(op[1]) == 3 || MODRM_REG(op[1]) == 5, DELICATE);
	default:
		return KIND(PLAIN);
	}
}

/* Firmware lies below the kernel's code. */
bool step_can_read(unsigned long addr)
{
	bool is_mapped = false;

	if (addr >= __START_KERNEL_map && addr < MODULES_END)
		asm volatile("1: cmpb $0, (%1); movb $1, %0; 2:" _ASM_EXTABLE(1b, 2b)
			     : "+q"(is_mapped)
			     : "r"(addr)
			     : "cc");
	return is_mapped;
}

/* Reads no byte that the CPU isn't about to. */
struct next_insn step_look_ahead(const struct pt_regs *regs)
{
	const u8 *start = (const u8 *)regs->ip, *op = start;
	bool is_repeated = false;
	struct next_insn insn;

	for (; is_prefix(*op) && op < start + MAX_INSN_BYTES; op++)
		is_repeated |= *op == PREFIX_REP || *op == PREFIX_REPNE;
	insn = look_at_opcode(op, is_repeated, regs);
	insn.size += op - start;
	return insn;
}

bool step_has_jumped(struct next_insn insn, unsigned long from, unsigned long to)
{
	if (insn.kind == INSN_JUMP || insn.kind == INSN_CALL)
		return true;
	if (insn.kind == INSN_MAY_JUMP)
		return to != from + insn.size;
	return to - from - 1 >= MAX_INSN_BYTES; /* to the fix-up of a fault */
}

/* A debugger's PTRACE_SINGLEBLOCK has the CPU trap only at branches. */
bool step_works_in_task(void)
{
	return !test_thread_flag(TIF_BLOCKSTEP);
}

/* The notifiers of a debug exception share a copy of DR6, and each clears what it has handled. */
static unsigned long *causes_of(const struct die_args *args)
{
	return (unsigned long *)args->err;
}

bool step_is_event(unsigned long event, const struct die_args *args)
{
	return event == DIE_DEBUG && !user_mode(args->regs) && *causes_of(args) & DR_STEP;
}

int step_claim_event(const struct die_args *args)
{
	*causes_of(args) &= ~DR_STEP;
	return NOTIFY_STOP;
}

bool step_is_return_trap(unsigned long event, const struct die_args *args)
{
	return event == DIE_TRAP && !user_mode(args->regs) &&
	       args->regs->ip == (unsigned long)step_return_trap;
}

void step_registers(const struct pt_regs *regs, u64 *values)
{
	const u64 in_order[LBRCAP_NR_REGISTERS] = {
		regs->ax,  regs->cx,  regs->dx,	 regs->bx,  regs->sp,  regs->bp,
		regs->si,  regs->di,  regs->r8,	 regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15,
	};
	unsigned int i;

	for (i = 0; i < LBRCAP_NR_REGISTERS; i++)
		values[i] = in_order[i];
}

u8 step_flags(const struct pt_regs *regs)
{
	return (regs->flags & X86_EFLAGS_CF ? LBRCAP_STEP_CARRY : 0) |
	       (regs->flags & X86_EFLAGS_ZF ? LBRCAP_STEP_ZERO : 0) |
	       (regs->flags & X86_EFLAGS_SF ? LBRCAP_STEP_SIGN : 0) |
	       (regs->flags & X86_EFLAGS_OF ? LBRCAP_STEP_OVERFLOW : 0) |
	       (regs->flags & X86_EFLAGS_PF ? LBRCAP_STEP_PARITY : 0);
}
