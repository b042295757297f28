// SPDX-License-Identifier: GPL-2.0
#include <linux/timex.h>

#include "arch/x86/ladder.h"
#include "arch/x86/mark.h"
#include "arch/x86/unwind.h"
#include "capture/capture.h"
#include "capture/cpu.h"
#include "capture/history.h"
#include "compat/kprobes.h"
#include "probe/site.h"
#include "route/learn.h"
#include "route/selftest.h"

#define MAX_TRIES    256 /* for a run that no NMI interrupts */
#define TIMED_RUNS   8
#define NR_INSTANCES 4

enum reading {
	READ_NOTHING,
	READ_HISTORY,
	READ_UNTRIMMED,
	READ_STACK,
	READ_SNAPSHOT,
};

/* The probe lock allows one self-test at a time. */
static struct {
	struct tap tap;
	int cpu;
	enum reading reading;
	unsigned int nr_hits;
	unsigned long returned_to;
	bool stopped_by_debug;
	bool interrupted;
	struct history history;
	struct lbrcap_branch branches[LBRCAP_MAX_DEPTH];
	unsigned int nr_frames;
	u64 frames[LBRCAP_MAX_STACK];
} test;

struct lbrcap_snapshot selftest_snapshot;

static void take_snapshot(struct hit *hit)
{
	struct lbrcap_snapshot *snapshot = &selftest_snapshot;

	snapshot->ip = hit->ip;
	snapshot->returned_to = hit->ip ? 0 : hit_returned_to(hit);
	snapshot->function = hit->probe->site.function.start;
	snapshot->function_size = hit->probe->site.function.size;
	memcpy(snapshot->thunks, overhead.thunks, sizeof(snapshot->thunks));
	snapshot->cpu = raw_smp_processor_id();
	snapshot->stopped_by_debug = hit->stopped_by_debug;
	snapshot->nr_branches = hit_untrimmed(hit, snapshot->branches);
}

static void selftest_hit(struct tap *tap, struct hit *hit)
{
	if (hit->kind != HIT_NORMAL)
		return;
	test.nr_hits++;
	test.stopped_by_debug = hit->stopped_by_debug;
	if (test.reading == READ_HISTORY) {
		hit_history(hit, test.branches, LBRCAP_MAX_DEPTH);
		test.history = hit->history;
	} else if (test.reading == READ_UNTRIMMED) {
		test.history.nr = hit_untrimmed(hit, test.branches);
	} else if (test.reading == READ_STACK) {
		test.nr_frames = unwind_here(test.frames, 0);
	} else if (test.reading == READ_SNAPSHOT) {
		take_snapshot(hit);
	}
}

static const struct step_order *selftest_order(struct tap *tap, const struct hit *hit)
{
	static const struct step_order count_steps = { .max_steps = LBRCAP_DEFAULT_STEPS };

	return &count_steps;
}

/* With interrupts off. Only the last visit reads, to keep the run short under a PMI storm. */
static void selftest_walk(void *reading)
{
	bool learning = *(enum reading *)reading == READ_UNTRIMMED;
	unsigned int nmis = this_cpu_read(capture_cpu.nmi.count), visits;

	test.reading = READ_NOTHING;
	for (visits = learning ? LEARN_VISITS : 1; visits > 1; visits--)
		ladder_walk(false);
	test.nr_hits = 0;
	test.history = (struct history){};
	test.reading = *(enum reading *)reading;
	test.returned_to = ladder_walk(!learning);
	test.interrupted = nmis != this_cpu_read(capture_cpu.nmi.count);
}

/* If NMIs come too fast for any run to escape them, one that has kept its history will do. */
static bool needs_another_run(unsigned int tries)
{
	if (!test.interrupted || test.reading == READ_STACK)
		return false;
	return tries < MAX_TRIES || (test.history.flags && tries < 2 * MAX_TRIES);
}

static int walk_on(int cpu, enum reading reading)
{
	unsigned int tries = 0;
	int err;

	do {
		err = smp_call_function_single(cpu, selftest_walk, &reading, true);
	} while (!err && needs_another_run(++tries));
	return err;
}

/* On the chosen CPU, for as long as that stays online. */
static void walk_here(enum reading reading)
{
	while (walk_on(test.cpu, reading))
		test.cpu = raw_smp_processor_id();
}

/* On AMD another event overwrites the filter, but only on the CPUs where it runs. */
static void choose_cpu(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		walk_here(READ_HISTORY);
		if (!(test.history.flags & LBRCAP_HIT_STALE))
			return;
		test.cpu = cpu;
	}
}

/* Whether this filter shows the ladders, and of a return thunk all or nothing. */
bool selftest_can_judge(u32 filter)
{
	filter &= ~PERF_SAMPLE_BRANCH_USER;
	return filter == BRANCH_DEFAULT ||
	       filter == (PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_KERNEL);
}

/* As Skylake-SP has been seen to. That reads as a gap or a loop, and the ladder has neither. */
static bool repeats_newest_entry(void)
{
	if (test.history.nr == 1)
		return test.history.flags == LBRCAP_HIT_CUT && !test.interrupted;
	return test.history.nr && test.branches[0].from == test.branches[1].from &&
	       ladder_has(test.branches[0].from);
}

static struct lbrcap_selftest selftest_judge(enum lbrcap_at at, bool with_history)
{
	bool repeats = selftest_can_judge(branch_filter) && repeats_newest_entry();
	struct lbrcap_selftest result = {
		.verdict = LBRCAP_VERDICT_RIGHT,
		.flags = repeats ? LBRCAP_HIT_CUT : test.history.flags,
		.wasted = test.history.wasted,
		.kept = test.history.nr,
	};

	if (test.nr_hits != 1)
		result.verdict = LBRCAP_VERDICT_NO_HIT;
	else if (result.flags & ~LBRCAP_HIT_CUT || repeats)
		result.verdict = LBRCAP_VERDICT_FLAGGED;
	else if (with_history && selftest_can_judge(branch_filter) &&
		 !(result.kept && ladder_matches(at, test.branches, result.kept)))
		result.verdict = LBRCAP_VERDICT_WRONG;
	return result;
}

/* The least time of a walk. With nothing to read, less what capture_hit() has accounted for. */
static u32 time_walk(enum reading reading)
{
	u64 least = U32_MAX, spent, accounted;
	unsigned long flags;
	unsigned int i;

	test.reading = reading;
	for (i = 0; i < TIMED_RUNS; i++) {
		local_irq_save(flags);
		accounted = this_cpu_read(capture_cpu.cycles);
		spent = get_cycles();
		ladder_walk(reading != READ_NOTHING);
		spent = get_cycles() - spent;
		accounted = this_cpu_read(capture_cpu.cycles) - accounted;
		local_irq_restore(flags);
		least = min(least, reading == READ_NOTHING ? spent - accounted : spent);
	}
	return least;
}

static void selftest_learn_functions(void)
{
	walk_here(READ_STACK);
	learn_frames(test.frames, test.nr_frames);
	walk_here(READ_UNTRIMMED);
	if (test.interrupted)
		return;
	if (branch_filter_is_indirect(branch_filter))
		learn_way_in(test.branches, test.history.nr);
	else
		learn_functions(test.branches, test.history.nr);
}

static int stand_by(struct kprobe *kp, struct pt_regs *regs)
{
	return 0;
}

static void stand_by_after_step(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
	capture_stepped(instruction_pointer(regs));
}

/* The overhead is longer where a site is shared with someone else's probe, or is a trap. */
static void learn_in_company(const struct site *site)
{
	struct kprobe bystander = { .addr = (void *)site->insn, .pre_handler = stand_by };

	if (site->at == LBRCAP_AT_OFFSET)
		bystander.post_handler = stand_by_after_step;
	if (register_kprobe(&bystander))
		return;
	selftest_learn_functions();
	if (bystander.post_handler) {
		walk_here(READ_HISTORY);
		WRITE_ONCE(overhead.trap_fills_lbr, test.history.flags == LBRCAP_HIT_EXHAUSTED);
	}
	unregister_kprobe(&bystander);
}

static bool functions_can_be_learned(void)
{
	return branch_filter_is_narrow(branch_filter) && branch_filter & PERF_SAMPLE_BRANCH_KERNEL;
}

static void selftest_learn(const struct probe *probe)
{
	if (!lbr_filter_is_arbitrated())
		choose_cpu();
	walk_here(READ_NOTHING);
	if (probe->trigger->comes_after_return && !probe->trigger->in_debug_exception &&
	    test.nr_hits)
		overhead.trampoline = test.returned_to;
	if (functions_can_be_learned())
		selftest_learn_functions();

	walk_here(READ_HISTORY);
	if (probe->trigger->in_debug_exception && test.stopped_by_debug)
		overhead.debug_stops_lbr = true;
	if (!probe->trigger->comes_after_return || test.interrupted || !test.history.nr)
		return;
	if (branch_filter_is_narrow(branch_filter))
		learn_thunk_call(test.branches);
	else
		learn_thunks(test.branches, test.history.nr);
}

static void selftest_end(void)
{
	tap_close(&test.tap);
	probes_sync();
}

static int selftest_begin(const struct trigger_ops *trigger, enum lbrcap_at at, struct refusal *why)
{
	const struct probe_config config = { .maxactive = NR_INSTANCES };
	struct probe *probe;
	struct site site;
	int err;

	site_init_in_ladder(&site, at);
	test.cpu = raw_smp_processor_id();
	probe = probe_attach(trigger, &site, &config, why);
	if (IS_ERR(probe))
		return PTR_ERR(probe);

	test.tap = (struct tap){ .hit = selftest_hit, .order = selftest_order };
	tap_open(&test.tap, probe);
	err = tap_settle(&test.tap, why);
	if (err)
		selftest_end();
	else
		tap_start(&test.tap);
	return err;
}

int selftest_measure(const struct trigger_ops *trigger, enum lbrcap_at at, bool with_history,
		     struct measurement *measurement, struct refusal *why)
{
	u32 unprobed = time_walk(READ_NOTHING), probed;
	int err = selftest_begin(trigger, at, why);

	if (err)
		return err;
	if (with_history) {
		selftest_learn(test.tap.probe);
		walk_here(READ_HISTORY);
	} else { /* in this task, since an interrupt can't be stepped */
		walk_on(get_cpu(), READ_NOTHING);
		put_cpu();
	}
	measurement->result = selftest_judge(at, with_history);
	probed = time_walk(READ_NOTHING);
	measurement->trap_cycles = probed - min(probed, unprobed);

	if (with_history && functions_can_be_learned() && !trigger->in_debug_exception)
		learn_in_company(&test.tap.probe->site);
	selftest_end();
	return 0;
}

int selftest_every_cpu(const struct trigger_ops *trigger, enum lbrcap_at at,
		       struct lbrcap_selftest *results, struct refusal *why)
{
	u32 unprobed = time_walk(READ_HISTORY), probed;
	int cpu, nr = 0, err = selftest_begin(trigger, at, why);

	if (err)
		return err;
	selftest_learn(test.tap.probe);
	for_each_online_cpu(cpu) {
		if (walk_on(cpu, READ_HISTORY))
			continue;
		results[nr] = selftest_judge(at, true);
		results[nr++].cpu = cpu;
	}
	probed = time_walk(READ_HISTORY);
	memset(&selftest_snapshot, 0, sizeof(selftest_snapshot));
	selftest_snapshot.cycles = probed - min(probed, unprobed);
	walk_here(READ_SNAPSHOT);
	selftest_end();
	return nr;
}
