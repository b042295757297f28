// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "capture/cpu.h"
#include "capture/history.h"
#include "compat/sched.h"
#include "incident/snapshot.h"

/* By task, since it may sleep and move before the verdict. Two that collide lose a history. */
#define SLOT_BITS 7

struct saved_history {
	struct history history;
	struct lbrcap_branch branches[LBRCAP_MAX_DEPTH];
};

struct snapshot {
	unsigned long busy; /* nobody waits for this bit */
	struct task_struct *task;
	unsigned long ip;
	struct saved_history saved;
};

static struct snapshot (*snapshots)[NR_SNAPSHOT_KINDS];
/* A report that is printed outside a hit may be interrupted by one, so each has its own. */
struct recalled {
	struct saved_history outside, in_hit;
};

static struct recalled __percpu *recalled;
static DEFINE_PER_CPU(struct history, missing[2]);

static struct saved_history *this_context(void)
{
	struct recalled *mine = this_cpu_ptr(recalled);

	return cpu_is_in_hit() ? &mine->in_hit : &mine->outside;
}

int snapshots_init(void)
{
	if (!recalled)
		recalled = alloc_percpu(struct recalled);
	if (recalled && !snapshots)
		snapshots = vzalloc(sizeof(*snapshots) << SLOT_BITS);
	return snapshots ? 0 : -ENOMEM;
}

void snapshots_free(void)
{
	vfree(snapshots);
	free_percpu(recalled);
}

static struct snapshot *slot_of(enum snapshot_kind kind)
{
	return &snapshots[hash_pointer(current, SLOT_BITS)][kind];
}

/* Takes the newest entries off, as far as the branch by which the event began. */
static void cut_at_event(struct history *history, unsigned long ip, bool is_call)
{
	bool is_found = false;

	history->end = ip;
	while (history->nr && !is_found) {
		unsigned long from = history->branches->from;

		is_found = is_call ? is_call_before(from, ip) : from == ip;
		if (is_found)
			history->end = from;
		history->branches++;
		history->nr--;
		history->wasted++;
	}
	if (!history->nr && !(history->flags & ~LBRCAP_HIT_CUT))
		history->flags = LBRCAP_HIT_EXHAUSTED;
}

static void save(struct saved_history *to, const struct history *history)
{
	memmove(to->branches, history->branches, history->nr * sizeof(*to->branches));
	to->history = *history;
	to->history.branches = to->branches;
}

void snapshot_take(struct hit *hit, enum snapshot_kind kind, unsigned long ip)
{
	bool is_call = kind == SNAPSHOT_PRINTK_CALL || kind == SNAPSHOT_WARN_CALL ||
		       kind == SNAPSHOT_PANIC_CALL;
	struct snapshot *slot = slot_of(kind);
	struct history history;

	/* The kernel's own report of an oops reads wild addresses, and faults too. */
	if (oops_in_progress && !is_call && READ_ONCE(slot->task) == current && slot->ip != ip)
		return;
	/* Later taps of this hit copy from here, so it must stay this CPU's. */
	hit_history(hit, this_context()->branches, LBRCAP_MAX_DEPTH);
	history = hit->history;
	cut_at_event(&history, ip, is_call);

	if (test_and_set_bit_lock(0, &slot->busy))
		return;
	slot->task = current;
	slot->ip = ip;
	save(&slot->saved, &history);
	clear_bit_unlock(0, &slot->busy);
}

void snapshot_drop(enum snapshot_kind kind)
{
	cmpxchg(&slot_of(kind)->task, current, NULL);
}

const struct history *snapshot_recall(enum snapshot_kind kind, unsigned long ip,
				      unsigned long reach)
{
	struct snapshot *slot = snapshots ? slot_of(kind) : NULL;
	bool is_found;

	if (!slot || READ_ONCE(slot->task) != current || test_and_set_bit_lock(0, &slot->busy))
		return NULL;
	is_found = slot->task == current && ip - slot->ip <= reach;
	if (is_found) {
		save(this_context(), &slot->saved.history);
		slot->task = NULL;
	}
	clear_bit_unlock(0, &slot->busy);
	return is_found ? &this_context()->history : NULL;
}

const struct history *snapshot_missing(unsigned long ip)
{
	struct history *mine = this_cpu_ptr(&missing[cpu_is_in_hit()]);

	*mine = (struct history){ .end = ip, .flags = LBRCAP_HIT_EXHAUSTED };
	return mine;
}
