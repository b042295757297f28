// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>
#include <asm/tsc.h>

#include "base/work.h"
#include "capture/cpu.h"
#include "probe/guard.h"
#include "probe/probe.h"

#define PERIOD	    (HZ / 4)
#define PATIENCE_NS (2 * NSEC_PER_SEC)
#define CPU_SHARES  4 /* probes may take one of them */

struct watch {
	u64 cycles;    /* spent on hits, at the last look */
	u64 hot_since; /* 0 unless the CPU has been over the limit at each look since then */
};

static DEFINE_PER_CPU(struct watch, watches);
static u64 last_look;

static void guard_look(void);
static DEFINE_WORK(looking, WORK_WATCH, guard_look);

static u64 allowance(u64 nanoseconds)
{
	return nanoseconds / NSEC_PER_USEC * tsc_khz / MSEC_PER_SEC / CPU_SHARES;
}

static bool is_guarded(struct probe *probe)
{
	struct tap *tap;

	hlist_for_each_entry(tap, &probe->taps, started)
		if (tap->guarded)
			return true;
	return false;
}

static u64 recent_cycles(struct probe *probe, int cpu)
{
	const struct probe_load *load = per_cpu_ptr(probe->load, cpu);

	return READ_ONCE(load->cycles) - load->seen;
}

static void start_counting(int cpu)
{
	struct probe *probe;

	list_for_each_entry(probe, &probes, node)
		per_cpu_ptr(probe->load, cpu)->seen += recent_cycles(probe, cpu);
}

/* Many light probes can overload a CPU as well as one heavy one. The heaviest go first. */
static void guard_shed(int cpu, u64 allowed)
{
	struct probe *probe, *heaviest;
	u64 total;

	for (;;) {
		heaviest = NULL;
		total = 0;
		list_for_each_entry(probe, &probes, node) {
			if (!is_guarded(probe))
				continue;
			total += recent_cycles(probe, cpu);
			if (!heaviest || recent_cycles(probe, cpu) > recent_cycles(heaviest, cpu))
				heaviest = probe;
		}
		if (total <= allowed)
			return;
		probe_end_taps(heaviest, LBRCAP_REASON_OVERLOAD);
	}
}

static void look_at(int cpu, u64 now)
{
	struct watch *watch = per_cpu_ptr(&watches, cpu);
	u64 cycles = READ_ONCE(per_cpu(capture_cpu, cpu).cycles);

	if (cycles - watch->cycles <= allowance(now - last_look)) {
		watch->hot_since = 0;
	} else if (!watch->hot_since) {
		watch->hot_since = now;
		start_counting(cpu);
	} else if (now - watch->hot_since >= PATIENCE_NS) {
		guard_shed(cpu, allowance(now - watch->hot_since));
		watch->hot_since = 0;
	}
	watch->cycles = cycles;
}

static void guard_look(void)
{
	struct probe *probe;
	u64 now;
	int cpu;

	probes_lock();
	now = ktime_to_ns(ktime_get());
	for_each_online_cpu(cpu)
		look_at(cpu, now);
	last_look = now;

	list_for_each_entry(probe, &probes, node)
		if (is_guarded(probe))
			guard_wake();
	probes_unlock();
}

void guard_wake(void)
{
	work_run_after(&looking, PERIOD);
}

void guard_exit(void)
{
	work_cancel(&looking);
}
