// SPDX-License-Identifier: GPL-2.0
#include <asm/nmi.h>

#include "arch/x86/mark.h"
#include "arch/x86/text.h"
#include "arch/x86/unwind.h"
#include "base/ksym.h"
#include "capture/cpu.h"
#include "capture/nmi.h"

#define NOTE_NAME KBUILD_MODNAME
#define SAVE_NAME KBUILD_MODNAME "-save"

/* The entry code's last labels each have a symbol. Looking one up takes no lock. */
static noinline struct extent caller_at(unsigned long addr)
{
	struct extent text = function_at((void *)addr);
	struct symbol next;

	while (text.size && symbol_find(&next, text.start + text.size) &&
	       strstarts(next.name, "nmi_"))
		text.size += next.text.size;
	return text;
}

/*
 * The self-test can't raise an NMI, so the first real one shows the way. The code that it has
 * interrupted may have no frame, over which the kernel's unwinder would warn.
 */
static noinline void learn_callers(struct nmi_log *log, struct pt_regs *regs)
{
	u64 frames[LBRCAP_MAX_STACK];
	unsigned int i, nr = unwind_here(frames, instruction_pointer(regs));

	for (i = 0;
	     i < nr && frames[i] != instruction_pointer(regs) && log->nr_callers < NMI_CALLERS; i++)
		if (!overhead_is_own(frames[i]))
			log->callers[log->nr_callers++] = caller_at(frames[i]);
}

/*
 * Runs before perf's handler, which would overwrite what a hit has yet to read. That has already
 * happened if an earlier NMI went back into lbrcap, between the freeze and the start of the hit.
 */
static int nmi_save(unsigned int type, struct pt_regs *regs)
{
	struct capture_cpu *cpu = this_cpu_ptr(&capture_cpu);

	if (cpu_is_in_hit() && !cpu->nmi.saved && !overhead_is_own(cpu->way_out.to)) {
		lbr_save();
		cpu->nmi.saved = true;
	}
	return NMI_DONE;
}

/* Runs after perf's handler, which has let the LBR go on by then. */
static int nmi_note(unsigned int type, struct pt_regs *regs)
{
	struct nmi_log *log = this_cpu_ptr(&capture_cpu.nmi);

	log->count++;
	log->expected = U8_MAX;
	if (!lbr_is_on()) {
		log->unmarked |= !!cpu_active_keeper();
		return NMI_DONE;
	}
	if (!user_mode(regs)) {
		if (!log->nr_callers)
			learn_callers(log, regs);
		log->recent = true;
	}
	/* If it was a PMI, the LBR has missed its start, and holds only its rest. */
	if (!cpu_is_in_hit())
		cpu_note_iret(instruction_pointer(regs));
	mark_leave(branch_filter);
	return NMI_DONE;
}

u8 nmi_flag_for_freeze(bool stopped_by_debug)
{
	if (lbr_frozen_by_pmi())
		return LBRCAP_HIT_STALE;
	/* A PMI freezes it some time before the NMI, which may have just cleared the evidence. */
	if (this_cpu_read(capture_cpu.nmi.unmarked) && (lbr.status || stopped_by_debug))
		return LBRCAP_HIT_DISTURBED;
	return 0;
}

bool nmi_passes(unsigned long addr)
{
	const struct nmi_log *log = this_cpu_ptr(&capture_cpu.nmi);
	unsigned int i;

	for (i = 0; i < log->nr_callers; i++)
		if (extent_has(&log->callers[i], addr))
			return true;
	return false;
}

/* By now the kernel has made its paravirtual calls, such as of set_debugreg(), direct ones. */
bool nmi_calls(unsigned long addr)
{
	const struct nmi_log *log = this_cpu_ptr(&capture_cpu.nmi);
	struct symbol symbol;
	unsigned int i;

	if (!symbol_find(&symbol, addr) || symbol_is_thunk(&symbol))
		return false;
	for (i = 0; i < log->nr_callers; i++)
		if (text_may_call(&log->callers[i], symbol.text.start))
			return true;
	return symbol_has_any(&symbol, "nmi_exit");
}

static int start_saving(void)
{
	int err = lbr_save_begin();

	if (err)
		return err;
	err = register_nmi_handler(NMI_LOCAL, nmi_save, NMI_FLAG_FIRST, SAVE_NAME);
	if (err)
		lbr_save_end();
	return err;
}

int nmi_watch(void)
{
	int err = register_nmi_handler(NMI_LOCAL, nmi_note, 0, NOTE_NAME);

	if (err || !lbr_is_restarted_by_nmi())
		return err;
	err = start_saving();
	if (err)
		unregister_nmi_handler(NMI_LOCAL, NOTE_NAME);
	return err;
}

void nmi_unwatch(void)
{
	if (lbr_is_restarted_by_nmi()) {
		unregister_nmi_handler(NMI_LOCAL, SAVE_NAME);
		lbr_save_end();
	}
	unregister_nmi_handler(NMI_LOCAL, NOTE_NAME);
}
