// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/hardirq.h>
#include <linux/rculist.h>
#include <linux/timex.h>

#include "capture.h"
#include "keeper.h"
#include "mark.h"
#include "nmi.h"

enum busy {
	IDLE,
	BUSY,
	BUSY_IN_NMI
};

static DEFINE_PER_CPU(enum busy, busy);
DEFINE_PER_CPU(struct way_out, last_way_out);
static DEFINE_PER_CPU(u64, cycles);

static __always_inline bool stopped_by_debug(u64 control)
{
	return control != LBR_NOT_TAKEN && keeper_if_active() && lbr_stopped_by_debug();
}

static __always_inline void note_way_out(const struct probe *probe, unsigned long to)
{
	this_cpu_write(last_way_out.to, to);
	this_cpu_write(last_way_out.insn, probe->site.insn);
	this_cpu_write(last_way_out.function.start, probe->site.function.start);
	this_cpu_write(last_way_out.function.size, probe->site.function.size);
}

static __always_inline void note_iret(unsigned long to)
{
	this_cpu_write(last_way_out.to, to);
	this_cpu_write(last_way_out.function.size, 0);
}

/* With "any" the gap shows by itself: see the order of the objects in Kbuild. */
static __always_inline void resume(u64 control)
{
	lbr_resume(control);
	if (unlikely(filter_is_narrow(keeper_filter)))
		mark_leave(keeper_filter);
}

static __always_inline void call_taps(struct hit *hit)
{
	struct tap *tap;

	hlist_for_each_entry_rcu_notrace(tap, &hit->probe->taps, started)
		tap->hit(tap, hit);
}

void capture_abandon(struct hit *hit)
{
	if (lbr_was_on(hit->control))
		resume(hit->control);
	raw_local_irq_restore(hit->irq_flags);
}

/* Since Linux 5.8 a debug exception counts as an NMI, and no breakpoint fires in a real one. */
static noinline void capture_nested(struct hit *hit)
{
	bool is_nmi = in_nmi() && this_cpu_read(busy) != BUSY_IN_NMI && !hit->by_breakpoint;

	hit->kind = is_nmi ? HIT_UNSAFE : HIT_OWN;
	call_taps(hit);
	capture_abandon(hit);
}

void capture(struct hit *hit)
{
	struct probe *probe = hit->probe;
	u32 spent;

	if (unlikely(this_cpu_read(busy))) {
		capture_nested(hit);
		return;
	}
	this_cpu_write(busy, in_nmi() ? BUSY_IN_NMI : BUSY);
	barrier();
	spent = -get_cycles();

	hit->kind = likely(rcu_is_watching()) ? HIT_NORMAL : HIT_UNSAFE;
	hit->history.wanted = 0;
	hit->stopped_by_debug = unlikely(!lbr_was_on(hit->control)) &&
				(hit->by_breakpoint || !in_nmi()) && stopped_by_debug(hit->control);
	call_taps(hit);
	if (hit->by_breakpoint)
		note_iret(hit->way_out);
	else
		note_way_out(probe, hit->way_out);

	spent += get_cycles() + probe->trap_cycles;
	this_cpu_add(probe->load->cycles, spent);
	this_cpu_add(cycles, spent);

	if (likely(lbr_was_on(hit->control) || hit->stopped_by_debug)) {
		this_cpu_write(nmi_log.unmarked, false);
		this_cpu_write(nmi_log.recent, false);
		resume(hit->control);
	}
	barrier();
	this_cpu_write(busy, IDLE);
	raw_local_irq_restore(hit->irq_flags);
}

/* For a visit that is no hit, but leaves its branches in the LBR: a kretprobe's at the entry. */
void capture_passed(struct probe *probe, unsigned long way_out)
{
	if (this_cpu_read(busy))
		return;
	note_way_out(probe, way_out);
	mark_leave(keeper_filter);
}

void capture_missed(struct probe *probe)
{
	struct tap *tap;

	hlist_for_each_entry_rcu_notrace(tap, &probe->taps, started)
		if (tap->miss)
			tap->miss(tap);
}

/* For the end of a kprobe's single step. Where that is a debug exception, it stopped the LBR. */
void capture_stepped(unsigned long way_out)
{
	struct hit hit;

	if (this_cpu_read(busy))
		return;
	capture_freeze(&hit);
	note_iret(way_out);
	if (lbr_was_on(hit.control) || stopped_by_debug(hit.control))
		resume(hit.control);
	raw_local_irq_restore(hit.irq_flags);
}

/* For the end of an NMI. If it was a PMI, the LBR has missed its start, and holds only its rest. */
void capture_interrupted(unsigned long way_out)
{
	if (!this_cpu_read(busy))
		note_iret(way_out);
	mark_leave(keeper_filter);
}

static void forget_way_out(void *unused)
{
	this_cpu_write(last_way_out.to, 0);
	this_cpu_write(last_way_out.insn, 0);
}

void capture_sync(void)
{
	cpus_read_lock(); /* a CPU runs probed code before it counts as online */
	on_each_cpu(forget_way_out, NULL, true);
	cpus_read_unlock();
}

bool capture_in_progress(void)
{
	return this_cpu_read(busy);
}

u64 capture_cycles(int cpu)
{
	return READ_ONCE(per_cpu(cycles, cpu));
}

void hit_args(const struct hit *hit, u64 *args)
{
	if (hit->args)
		memcpy(args, hit->args, LBRCAP_NR_ARGS * sizeof(*args));
	else
		regs_args(hit->regs, args);
}

/*
 * The registers, at the site's own address whatever the route. At a return the stack and the
 * saved registers are as they were at the entry, so unwinding from there is right.
 */
void hit_regs(const struct hit *hit, struct pt_regs *regs)
{
	*regs = *hit->regs;
	regs->ip = hit->probe->site.addr;
}
