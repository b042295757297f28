// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>
#include <asm/tsc.h>

#include "base/work.h"
#include "capture/cpu.h"
#include "probe/guard.h"
#include "probe/keeper.h"
#include "probe/probe.h"

#define PERIOD	    (HZ / 4)
#define PATIENCE_NS (2 * NSEC_PER_SEC)
#define CPU_SHARES  4 /* probes may take one of them */

struct watch {
	u64 cycles;    /* spent on hits, at the last look */
	u64 switches;  /* their count, then */
	u64 wiping;    /* the cycles that switches have spent on the LBR since @hot_since */
	u64 hot_since; /* 0 unless the CPU has been over the limit at each look since then */
};

static DEFINE_PER_CPU(struct watch, watches);
static u64 last_look;

static DEFINE_PER_CPU(struct cpu_event, switch_counter);
static bool counts_switches;
static struct cpu_events switch_counters = {
	.attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.pinned = 1,
	},
	.is_wanted_on = keeper_is_guarded_on,
	.cpus = &switch_counter,
};

static void guard_look(void);
static DEFINE_WORK(looking, WORK_WATCH, guard_look);

static u64 allowance(u64 nanoseconds)
{
	return nanoseconds / NSEC_PER_USEC * tsc_khz / MSEC_PER_SEC / CPU_SHARES;
}

/* Also by a tap that hasn't started: its probe traps all through the rest of a long attach. */
static bool is_guarded(struct probe *probe)
{
	struct tap *tap;

	list_for_each_entry(tap, &probe->users, opened)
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

static void count_switches(bool is_wanted)
{
	if (counts_switches && !is_wanted)
		cpu_events_close(&switch_counters);
	counts_switches = is_wanted && (counts_switches || !cpu_events_open(&switch_counters));
}

/* Since the last look. A counter that has been made anew starts from 0. */
static u64 cycles_of_wiping(struct watch *watch, int cpu)
{
	struct perf_event *counter = per_cpu(switch_counter, cpu).event;
	u64 before = watch->switches;

	watch->switches = counter ? local64_read(&counter->count) : 0;
	return (watch->switches - min(before, watch->switches)) * lbr.switch_cycles;
}

static void end_holders(int cpu)
{
	struct probe *probe, *next_probe;
	struct tap *tap, *next;

	pr_info_ratelimited("detaching: the LBR has slowed the context switches of CPU %d\n", cpu);
	list_for_each_entry_safe(probe, next_probe, &probes, node)
		list_for_each_entry_safe(tap, next, &probe->users, opened)
			if (tap->guarded && tap->hold && hold_covers(tap->hold, cpu))
				tap_end(tap, LBRCAP_REASON_OVERLOAD);
}

/* Many light loads can overload a CPU as well as one heavy one. The heaviest go first. */
static void guard_shed(int cpu, u64 allowed, u64 wiping)
{
	struct probe *probe, *heaviest;
	u64 total;

	for (;;) {
		heaviest = NULL;
		total = wiping;
		list_for_each_entry(probe, &probes, node) {
			if (!is_guarded(probe))
				continue;
			total += recent_cycles(probe, cpu);
			if (!heaviest || recent_cycles(probe, cpu) > recent_cycles(heaviest, cpu))
				heaviest = probe;
		}
		if (total <= allowed)
			return;
		if (heaviest && recent_cycles(heaviest, cpu) >= wiping) {
			probe_end_taps(heaviest, LBRCAP_REASON_OVERLOAD);
		} else {
			end_holders(cpu);
			wiping = 0;
		}
	}
}

static void look_at(int cpu, u64 now)
{
	struct watch *watch = per_cpu_ptr(&watches, cpu);
	u64 cycles = READ_ONCE(per_cpu(capture_cpu, cpu).cycles);
	u64 wiping = cycles_of_wiping(watch, cpu);

	watch->wiping += wiping;
	if (cycles - watch->cycles + wiping <= allowance(now - last_look)) {
		watch->hot_since = 0;
	} else if (!watch->hot_since) {
		watch->hot_since = now;
		watch->wiping = 0;
		start_counting(cpu);
	} else if (now - watch->hot_since >= PATIENCE_NS) {
		guard_shed(cpu, allowance(now - watch->hot_since), watch->wiping);
		watch->hot_since = 0;
	}
	watch->cycles = cycles;
}

static void guard_look(void)
{
	bool has_guarded = false, has_holder = false;
	struct probe *probe;
	struct tap *tap;
	u64 now;
	int cpu;

	probes_lock();
	now = ktime_to_ns(ktime_get());
	for_each_online_cpu(cpu)
		look_at(cpu, now);
	last_look = now;

	list_for_each_entry(probe, &probes, node) {
		list_for_each_entry(tap, &probe->users, opened) {
			has_guarded |= tap->guarded;
			has_holder |= tap->guarded && tap->hold;
		}
	}
	count_switches(has_holder);
	if (has_guarded)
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
	probes_lock();
	count_switches(false);
	probes_unlock();
}
