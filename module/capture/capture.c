// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/hardirq.h>
#include <linux/rculist.h>
#include <linux/timex.h>

#include "arch/x86/mark.h"
#include "arch/x86/regs.h"
#include "capture/capture.h"
#include "capture/cpu.h"
#include "capture/nmi.h"

/* Not this_cpu_ptr(), which a debugging kernel makes a call that may have a probe. */
static struct capture_cpu *current_cpu(void)
{
	return per_cpu_ptr(&capture_cpu, raw_smp_processor_id());
}

static bool is_stopped_by_debug(u64 control)
{
	return control != LBR_NOT_TAKEN && cpu_active_keeper() && lbr_stopped_by_debug();
}

static void note_way_out(const struct probe *probe, unsigned long to)
{
	const struct site *site = &probe->site;

	current_cpu()->way_out =
		(struct way_out){ to, site->insn,
				  site_is_code(site) ? site->function : (struct extent){ to, 1 } };
}

/* With every branch recorded, our own return marks the gap. A narrow filter may hide that. */
static void capture_resume(u64 control)
{
	lbr_resume(control);
	if (branch_filter_is_narrow(branch_filter))
		mark_leave(branch_filter);
}

static void call_taps(struct hit *hit)
{
	struct tap *tap;

	hlist_for_each_entry_rcu_notrace(tap, &hit->probe->taps, started)
		tap->hit(tap, hit);
}

void capture_abandon(struct hit *hit)
{
	if (lbr_was_on(hit->control))
		capture_resume(hit->control);
	quiet_irq_restore(&hit->irqs);
}

/* Since Linux 5.8 a debug exception counts as an NMI, and no breakpoint fires in a real one. */
static void capture_nested(struct hit *hit, const struct capture_cpu *cpu)
{
	bool is_nmi = in_nmi() && cpu->state != CPU_IN_HIT_IN_NMI && !hit->in_debug_exception;

	hit->kind = is_nmi ? HIT_UNSAFE : HIT_OWN;
	call_taps(hit);
	capture_abandon(hit);
}

/*
 * Any PMI before this look casts doubt on the LBR, so among PMIs it comes first. Otherwise it is
 * left to the reading, and a hit that no tap wants is spared an MSR.
 */
static void look_for_freeze(struct hit *hit, struct capture_cpu *cpu)
{
	hit->has_freeze_flag = false;
	if (likely(!cpu->nmi.expected) || hit->control == LBR_NOT_TAKEN)
		return;
	cpu->nmi.expected--;
	hit->freeze_flag = nmi_flag_for_freeze(hit->stopped_by_debug);
	hit->has_freeze_flag = true;
}

void capture_charge(struct probe *probe, u64 cycles)
{
	this_cpu_add(probe->load->cycles, cycles);
	this_cpu_add(capture_cpu.cycles, cycles);
}

void capture_hit(struct hit *hit)
{
	struct capture_cpu *cpu = current_cpu();
	struct probe *probe = hit->probe;
	u32 spent;

	if (cpu_is_in_hit()) {
		capture_nested(hit, cpu);
		return;
	}
	WRITE_ONCE(cpu->nmi.saved, false);
	WRITE_ONCE(cpu->state, in_nmi() ? CPU_IN_HIT_IN_NMI : CPU_IN_HIT);
	barrier();
	spent = -get_cycles();

	hit->kind = rcu_is_watching() ? HIT_NORMAL : HIT_UNSAFE;
	hit->history.wanted = 0;
	hit->recalled = NULL;
	hit->stopped_by_debug = !lbr_was_on(hit->control) &&
				(hit->in_debug_exception || !in_nmi()) &&
				is_stopped_by_debug(hit->control);
	look_for_freeze(hit, cpu);
	call_taps(hit);
	if (hit->in_debug_exception)
		cpu_note_iret(hit->way_out);
	else
		note_way_out(probe, hit->way_out);

	spent += get_cycles() + probe->trap_cycles;
	capture_charge(probe, spent);

	if (lbr_was_on(hit->control) || hit->stopped_by_debug) {
		cpu->nmi.unmarked = cpu->nmi.recent = false;
		capture_resume(hit->control);
	}
	barrier();
	WRITE_ONCE(cpu->state, CPU_NOT_IN_HIT);
	quiet_irq_restore(&hit->irqs);
}

/* A trampoline has reused the return address's slot, which is lent for this and then put back. */
void capture_return(struct hit *hit, const struct pt_regs *after)
{
	struct pt_regs before = *after;
	unsigned long *slot = regs_undo_return(&before), lent = *slot;

	hit->ip = 0;
	hit->regs = &before;
	*slot = hit->way_out;
	capture_hit(hit);
	*slot = lent;
}

void capture_passed(struct probe *probe, unsigned long way_out)
{
	if (cpu_is_in_hit())
		return;
	note_way_out(probe, way_out);
	mark_leave(branch_filter);
}

void capture_missed(struct probe *probe)
{
	struct tap *tap;

	hlist_for_each_entry_rcu_notrace(tap, &probe->taps, started)
		if (tap->miss)
			tap->miss(tap);
}

void capture_stepped(unsigned long way_out)
{
	struct hit hit;

	if (cpu_is_in_hit())
		return;
	capture_freeze(&hit);
	cpu_note_iret(way_out);
	if (lbr_was_on(hit.control) || is_stopped_by_debug(hit.control))
		capture_resume(hit.control);
	quiet_irq_restore(&hit.irqs);
}

static void forget_way_out(void *unused)
{
	this_cpu_write(capture_cpu.way_out.to, 0);
	this_cpu_write(capture_cpu.way_out.insn, 0);
}

void capture_sync(void)
{
	cpus_read_lock(); /* a CPU runs probed code before it counts as online */
	on_each_cpu(forget_way_out, NULL, true);
	cpus_read_unlock();
}
