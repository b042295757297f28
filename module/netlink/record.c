// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>
#include <linux/log2.h>
#include <linux/mm.h>

#include "arch/x86/peek.h"
#include "arch/x86/regs.h"
#include "base/own.h"
#include "capture/cpu.h"
#include "capture/history.h"
#include "compat/sched.h"
#include "incident/warn.h"
#include "netlink/record.h"

/* The sender polls. It is woken early when a ring is this full, so most hits send no IPI. */
#define WAKE_AT(ring) ((ring)->size / 4)

#define DEFAULT_BUFFER (4 << 20)
#define DEFAULT_MEMORY (64 << 20) /* on a big machine, the default buffer shrinks to fit this */

/* Paths have a pool of this many rings, and at least room for two of the longest. */
#define POOL_RINGS     4
#define BYTES_PER_STEP 16 /* a generous average */

/* At most. */
static u32 record_size(const struct recorder *recorder)
{
	return sizeof(struct lbrcap_hit) + recorder->depth * sizeof(struct lbrcap_branch) +
	       (recorder->order.pool || recorder->has_details ? RING_MAX_DETAILS : 0) +
	       (recorder->flags & LBRCAP_F_ARGS ? LBRCAP_NR_ARGS * sizeof(u64) : 0) +
	       (recorder->flags & LBRCAP_F_STACK ? LBRCAP_MAX_STACK * sizeof(u64) : 0);
}

static void site_args(const struct recorder_tap *site, const struct hit *hit, u64 *args)
{
	if (site->flags & LBRCAP_SITE_SYSCALL)
		regs_syscall_args(current, args);
	else
		hit_args(hit, args);
}

/* Adds them to the record's header, and returns a bit for each that could be read. */
static u8 add_strings(struct lbrcap_hit *record, const struct recorder_tap *site,
		      const struct hit *hit)
{
	char *end = (char *)record + record->header_size;
	u64 args[LBRCAP_NR_ARGS];
	unsigned int i, size;
	u8 strings = 0;

	site_args(site, hit, args);
	for (i = 0; i < LBRCAP_NR_ARGS; i++) {
		/* A program doesn't get to choose which of the kernel's memory is shown. */
		if (!(site->strings & BIT(i)) ||
		    (site->flags & LBRCAP_SITE_SYSCALL && (s64)args[i] < 0))
			continue;
		size = peek_string(end, args[i], LBRCAP_MAX_STRING);
		strings |= size ? BIT(i) : 0;
		end += size;
	}
	while (!IS_ALIGNED((unsigned long)end, sizeof(u64)))
		*end++ = '\0';
	record->header_size = end - (char *)record;
	return strings;
}

/* The path is on its way before the record is, so that the sender can put it first. */
static void add_stepping(struct lbrcap_hit *record, const struct recorder_tap *site,
			 struct hit *hit)
{
	struct lbrcap_stepping *stepping = (void *)(record + 1);

	path_keep(hit->path);
	*stepping = hit->path->about;
	record->flags = LBRCAP_HIT_STEPPED;
	record->header_size += sizeof(*stepping);
	stepping->strings = add_strings(record, site, hit);
}

static void add_details(struct lbrcap_hit *record, const struct recorder_tap *site,
			const struct hit *hit)
{
	struct lbrcap_details *details = (void *)(record + 1);

	*details = (struct lbrcap_details){};
	if (record_is_of_watch(site)) {
		details->value = hit->value;
		details->old_value = hit->old_value;
	}
	if (site->recorder->slower)
		details->duration_ns = record->time_ns - hit->called_at;
	record->flags = LBRCAP_HIT_DETAILED;
	record->header_size += sizeof(*details);
	details->strings = add_strings(record, site, hit);
}

static void add_history(struct lbrcap_hit *record, struct lbrcap_branch *branches,
			const struct recorder_tap *site, struct hit *hit)
{
	const struct history *history = &hit->history;
	u32 depth = site->recorder->depth;

	if (unlikely(site->flags & LBRCAP_SITE_WARN)) {
		history = warn_history(hit);
		record->nr_branches = min_t(u32, history->nr, depth);
		memcpy(branches, history->branches, record->nr_branches * sizeof(*branches));
		record->ip = history->end;
	} else if (likely(depth)) {
		record->nr_branches = hit_history(hit, branches, depth);
		record->ip = history->end;
	}
	if (likely(depth)) {
		record->flags |= history->flags;
		record->wasted = history->wasted;
	}
}

static void record_fill(struct lbrcap_hit *record, const struct recorder *recorder,
			const struct recorder_tap *site, struct hit *hit, u64 now)
{
	struct lbrcap_branch *branches;
	u64 *words;

	*record = (struct lbrcap_hit){
		.header_size = sizeof(*record),
		.site = site->index,
		.time_ns = now,
		.ip = hit->ip,
		.retval = site->flags & LBRCAP_SITE_RETURN ? regs_result(hit->regs) : 0,
		.cpu = raw_smp_processor_id(),
		.pid = current->tgid,
		.tid = current->pid,
	};
	memcpy(record->comm, current->comm, sizeof(record->comm));

	if (hit->path)
		add_stepping(record, site, hit);
	else if (record_has_details(site))
		add_details(record, site, hit);
	branches = (void *)record + record->header_size;
	add_history(record, branches, site, hit);
	words = (u64 *)(branches + record->nr_branches);
	if (recorder->flags & LBRCAP_F_ARGS) {
		site_args(site, hit, words);
		record->nr_args = LBRCAP_NR_ARGS;
		words += record->nr_args;
	}
	if (recorder->flags & LBRCAP_F_STACK) {
		record->nr_stack = hit_stack(hit, words);
		words += record->nr_stack;
	}
	record->size = (void *)words - (void *)record;
}

/* Returns false, and writes nothing, unless there is room for a hit after the gap. */
static bool record_gap(const struct recorder *recorder, struct recorder_cpu *cpu, u64 now)
{
	struct lbrcap_hit *gap = ring_reserve(&cpu->ring, sizeof(*gap) + record_size(recorder));

	if (!gap)
		return false;
	gap->size = sizeof(*gap);
	gap->site = GAP_SITE;
	gap->time_ns = cpu->full_since ?: now;
	gap->retval = cpu->lost_at_gap = READ_ONCE(cpu->lost);
	ring_commit(&cpu->ring, gap);
	smp_store_release(&cpu->full_since, 0);
	return true;
}

static bool is_slow_enough(const struct recorder *recorder, const struct hit *hit, u64 now)
{
	return !recorder->slower ||
	       (hit->called_at && (s64)(now - hit->called_at) >= (s64)recorder->slower);
}

static bool meets_condition(const struct recorder_tap *site, const struct hit *hit)
{
	u64 args[LBRCAP_NR_ARGS], value = 0;
	enum where_verdict verdict;

	if (!site->where->nr_ops)
		return true;
	site_args(site, hit, args);
	if (record_is_of_watch(site))
		value = hit->value;
	else if (site->flags & LBRCAP_SITE_RETURN)
		value = filter_result(hit, site->flags);
	verdict = where_run(site->where, args, value);
	if (verdict == WHERE_BAD_POINTER)
		this_cpu_inc(site->recorder->cpus->bad_pointers);
	return verdict == WHERE_TRUE;
}

/*
 * Whether this is the first hit that a task's keepers have missed: it came within a context switch,
 * during an exit, or after the exec of a set-user-ID program.
 */
static bool note_lack_of_keeper(struct recorder *recorder, const struct lbrcap_hit *record)
{
	if (likely(!(record->flags & LBRCAP_HIT_STALE)) || READ_ONCE(recorder->lacked_keeper) ||
	    cpu_active_keeper())
		return false;
	WRITE_ONCE(recorder->lacked_keeper, true);
	return true;
}

static void try_to_record(struct recorder *recorder, struct recorder_tap *site,
			  struct recorder_cpu *cpu, struct hit *hit, u64 now)
{
	struct lbrcap_hit *record = NULL;
	bool is_urgent;

	if (!is_slow_enough(recorder, hit, now) || !meets_condition(site, hit)) {
		this_cpu_inc(recorder->cpus->filtered);
		return;
	}
	if (recorder->rate && !rate_allows(&cpu->limit, recorder->rate, now)) {
		this_cpu_inc(recorder->cpus->throttled);
		return;
	}
	if (likely(cpu->lost == cpu->lost_at_gap) || record_gap(recorder, cpu, now))
		record = ring_reserve(&cpu->ring, record_size(recorder));
	if (unlikely(!record)) {
		if (!cpu->full_since)
			WRITE_ONCE(cpu->full_since, now);
		smp_wmb(); /* the sender reads the count first */
		this_cpu_inc(recorder->cpus->lost);
		return;
	}
	if (recorder->counting && atomic64_dec_return(&recorder->count) < 0) {
		this_cpu_inc(recorder->cpus->filtered); /* another CPU had the last one */
		return;
	}
	record_fill(record, recorder, site, hit, now);
	is_urgent = note_lack_of_keeper(recorder, record) || hit->path ||
		    recorder_has_its_count(recorder);
	ring_commit(&cpu->ring, record);

	if (unlikely(is_urgent || ring_used(&cpu->ring) >= WAKE_AT(&cpu->ring)) &&
	    !READ_ONCE(recorder->woken)) {
		WRITE_ONCE(recorder->woken, true);
		irq_work_queue(&recorder->wake_up);
	}
}

/* A nested hit can come between any two instructions here, so each count is one instruction. */
void record_hit(struct tap *tap, struct hit *hit)
{
	struct recorder_tap *site = container_of(tap, struct recorder_tap, tap);
	struct recorder *recorder = site->recorder;
	struct recorder_cpu *cpu;
	u64 now;

	this_cpu_inc(recorder->cpus->hits[site->index]);
	if (hit->path) {
		this_cpu_add(recorder->cpus->stepped.steps, hit->path->about.steps);
		this_cpu_add(recorder->cpus->stepped.time_ns, hit->path->about.time_ns);
	}
	if (own_activity() || !filter_passes(recorder->filter, hit, site->flags) ||
	    recorder_has_its_count(recorder)) {
		this_cpu_inc(recorder->cpus->filtered);
	} else if (unlikely(hit->kind != HIT_NORMAL)) {
		this_cpu_inc(recorder->cpus->lost);
	} else {
		cpu = this_cpu_ptr(recorder->cpus);
		ring_begin(&cpu->ring);
		now = ktime_get_mono_fast_ns();
		try_to_record(recorder, site, cpu, hit, now);
		ring_end(&cpu->ring, now);
	}
}

const struct step_order *record_order(struct tap *tap, const struct hit *hit)
{
	struct recorder *recorder = container_of(tap, struct recorder_tap, tap)->recorder;

	if (own_activity() || !filter_passes_caller(recorder->filter, hit) ||
	    recorder_has_its_count(recorder))
		return NULL;
	return &recorder->order;
}

static atomic64_t ring_memory = ATOMIC64_INIT(0);

static u64 ring_memory_limit(void)
{
	struct sysinfo info;

	si_meminfo(&info);
	return min_t(u64, LBRCAP_MAX_MEMORY, (u64)info.totalram * info.mem_unit / 4);
}

static u64 choose_ring_size(u64 wanted)
{
	u32 share = rounddown_pow_of_two(DEFAULT_MEMORY / num_possible_cpus());

	return roundup_pow_of_two(wanted ?: clamp_t(u32, share, LBRCAP_MIN_BUFFER, DEFAULT_BUFFER));
}

static void wake_sender(struct irq_work *work)
{
	struct task_struct *sender =
		READ_ONCE(container_of(work, struct recorder, wake_up)->sender);

	preempt_disable(); /* PREEMPT_RT runs this in a thread */
	this_cpu_write(own_interrupt, true);
	if (sender)
		wake_up_process(sender);
	this_cpu_write(own_interrupt, false);
	preempt_enable();
}

int recorder_init(struct recorder *recorder, unsigned int nr_sites, u32 buffer, struct refusal *why)
{
	u64 size = choose_ring_size(buffer), steps = recorder->order.max_steps;
	u64 pool = steps ? max(POOL_RINGS * size, 2 * BYTES_PER_STEP * steps) : 0;
	u64 wanted = size * num_possible_cpus() + pool, limit = ring_memory_limit();
	int cpu;

	init_irq_work(&recorder->wake_up, wake_sender);
	if (atomic64_add_return(wanted, &ring_memory) > limit) {
		atomic64_sub(wanted, &ring_memory);
		return refuse(
			why, LIMIT, -ENOMEM,
			"%u rings of %llu KiB%s would pass the limit of %llu MiB for all sessions",
			num_possible_cpus(), size >> 10, pool ? ", and room for the steps," : "",
			limit >> 20);
	}
	recorder->ring_size = size;
	recorder->memory = wanted;
	recorder->order.pool = pool ? &recorder->paths : NULL;
	if (pool && path_pool_init(&recorder->paths, pool))
		return refuse_memory(why);
	recorder->cpus = __alloc_percpu(offsetof(struct recorder_cpu, hits[nr_sites]),
					__alignof__(struct recorder_cpu));
	if (!recorder->cpus)
		return refuse_memory(why);
	for_each_possible_cpu(cpu)
		if (ring_init(&per_cpu_ptr(recorder->cpus, cpu)->ring, size, cpu))
			return refuse_memory(why);
	return 0;
}

void recorder_free(struct recorder *recorder)
{
	int cpu;

	irq_work_sync(&recorder->wake_up);
	if (recorder->sender)
		put_task_struct(recorder->sender);
	if (recorder->cpus)
		for_each_possible_cpu(cpu)
			vfree(per_cpu_ptr(recorder->cpus, cpu)->ring.data);
	free_percpu(recorder->cpus);
	path_pool_free(&recorder->paths);
	atomic64_sub(recorder->memory, &ring_memory);
}
