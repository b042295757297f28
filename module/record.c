// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

#include "history.h"
#include "record.h"
#include "stack.h"

/* The sender polls. It is woken early when a ring is this full, so most hits send no IPI. */
#define WAKE_AT(ring) ((ring)->size / 4)

u32 record_size(const struct session *session)
{
	return sizeof(struct lbrcap_hit) + session->depth * sizeof(struct lbrcap_branch) +
	       (session->flags & LBRCAP_F_ARGS ? LBRCAP_NR_ARGS * sizeof(u64) : 0) +
	       (session->flags & LBRCAP_F_STACK ? LBRCAP_MAX_STACK * sizeof(u64) : 0);
}

static __always_inline void fill(struct lbrcap_hit *record, const struct session *session,
				 const struct session_site *site, struct hit *hit, u64 now)
{
	struct lbrcap_branch *branches = (void *)(record + 1);
	u64 *words;

	/* Field by field: an initializer has the compiler clear it all first. */
	record->header_size = sizeof(*record);
	record->site = site->index;
	record->time_ns = now;
	record->retval = site->flags & LBRCAP_SITE_RETURN ? hit->regs->ax : 0;
	record->cpu = raw_smp_processor_id();
	record->pid = current->tgid;
	record->tid = current->pid;
	record->nr_args = 0;
	record->nr_stack = 0;
	memcpy(record->comm, current->comm, sizeof(record->comm));

	if (likely(session->depth)) {
		record->nr_branches = hit_history(hit, branches, session->depth);
		record->flags = hit->history.flags;
		record->wasted = hit->history.wasted;
		record->ip = hit->history.end;
	} else {
		record->nr_branches = record->flags = record->wasted = 0;
		record->ip = hit->ip;
	}
	words = (u64 *)(branches + record->nr_branches);
	if (session->flags & LBRCAP_F_ARGS) {
		hit_args(hit, words);
		record->nr_args = LBRCAP_NR_ARGS;
		words += record->nr_args;
	}
	if (session->flags & LBRCAP_F_STACK) {
		record->nr_stack = hit_stack(hit, words);
		words += record->nr_stack;
	}
	record->size = (void *)words - (void *)record;
}

/* Returns false, and writes nothing, unless there is room for a hit after the gap. */
static __always_inline bool record_gap(const struct session *session, struct session_cpu *cpu,
				       u64 now)
{
	struct lbrcap_hit *gap = ring_reserve(&cpu->ring, sizeof(*gap) + session->record_size);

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

static __always_inline void try_to_record(struct session *session, struct session_site *site,
					  struct session_cpu *cpu, struct hit *hit, u64 now)
{
	struct lbrcap_hit *record = NULL;

	if (session->rate && !rate_allows(&cpu->limit, session->rate, now)) {
		this_cpu_inc(session->cpus->throttled);
		return;
	}
	if (likely(cpu->lost == cpu->lost_at_gap) || record_gap(session, cpu, now))
		record = ring_reserve(&cpu->ring, session->record_size);
	if (unlikely(!record)) {
		if (!cpu->full_since)
			WRITE_ONCE(cpu->full_since, now);
		smp_wmb(); /* the sender reads the count first */
		this_cpu_inc(session->cpus->lost);
		return;
	}
	if (session->counting && atomic64_dec_return(&session->count) < 0) {
		this_cpu_inc(session->cpus->filtered); /* another CPU had the last one */
		return;
	}
	fill(record, session, site, hit, now);
	ring_commit(&cpu->ring, record);

	if (unlikely(ring_used(&cpu->ring) >= WAKE_AT(&cpu->ring) ||
		     session_has_its_count(session)) &&
	    !READ_ONCE(session->woken)) {
		WRITE_ONCE(session->woken, true);
		irq_work_queue(&session->wake_up);
	}
}

/* A nested hit can come between any two instructions here, so each count is one instruction. */
void record_hit(struct tap *tap, struct hit *hit)
{
	struct session_site *site = container_of(tap, struct session_site, tap);
	struct session *session = site->session;
	struct session_cpu *cpu;
	u64 now;

	this_cpu_inc(session->cpus->hits[site->index]);
	if (!filter_passes(&session->filter, hit, site->flags) || session_has_its_count(session)) {
		this_cpu_inc(session->cpus->filtered);
	} else if (unlikely(hit->kind != HIT_NORMAL)) {
		this_cpu_inc(session->cpus->lost);
	} else {
		cpu = this_cpu_ptr(session->cpus);
		ring_begin(&cpu->ring);
		now = ktime_get_mono_fast_ns();
		try_to_record(session, site, cpu, hit, now);
		ring_end(&cpu->ring, now);
	}
}
