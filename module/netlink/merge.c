// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>
#include <linux/vmalloc.h>
#include <net/genetlink.h>

#include "netlink/merge.h"

/* With their headers and losses, messages of this many bytes of hits fit 16 and 32 KiB. */
#define SMALL_HITS_SIZE (15 << 10)
#define BIG_RING	(1 << 20) /* beside a smaller one, two big messages under way would be much */
#define BIG_HITS_SIZE	(31 << 10)
#define MAX_LOSSES	16

/* The sender's place in one CPU's stream. */
struct cursor {
	struct recorder_cpu *cpu;
	struct cursor *next;	/* in this round */
	u64 told;		/* how much of the CPU's count of lost hits is in the stream */
	u64 rejected;		/* lost at the socket, and not yet in the stream */
	bool has_told_open_gap; /* in this round, which endless losses must not keep from ending */
};

/* What a cursor has next: a hit, or else a gap. */
struct item {
	struct cursor *cursor;
	const struct lbrcap_hit *record; /* NULL for a gap that no later hit has closed */
	u64 time;
	u64 lost; /* the CPU's count at the gap's end */
};

struct merge {
	struct session *session;
	struct cursor *round; /* those with something to send */
	u64 round_time;
	u64 last_time;
	u32 room;		/* for the hits of the next message */
	unsigned int nr_losses; /* in the last message */
	struct lbrcap_loss losses[MAX_LOSSES];
	struct cursor cursors[]; /* by CPU */
};

struct merge *merge_create(struct session *session)
{
	struct merge *merge = vzalloc(offsetof(struct merge, cursors[nr_cpu_ids]));
	int cpu;

	if (!merge)
		return NULL;
	merge->session = session;
	for_each_possible_cpu(cpu)
		merge->cursors[cpu].cpu = per_cpu_ptr(session->recorder.cpus, cpu);
	return merge;
}

static u64 untold(const struct cursor *cursor, u64 lost)
{
	return max(lost, cursor->told) - cursor->told + cursor->rejected;
}

u64 merge_begin_round(struct merge *merge)
{
	u64 horizon = merge->round_time = ktime_get_mono_fast_ns();
	int cpu;

	merge->round = NULL;
	for_each_possible_cpu(cpu) {
		struct cursor *cursor = &merge->cursors[cpu];

		horizon = ring_complete_until(&cursor->cpu->ring, horizon);
		if (ring_peek(&cursor->cpu->ring) || untold(cursor, READ_ONCE(cursor->cpu->lost))) {
			cursor->has_told_open_gap = false;
			cursor->next = merge->round;
			merge->round = cursor;
		}
	}
	return horizon;
}

/* Passes over the record of a gap that was told while it was still open. */
static const struct lbrcap_hit *next_record(struct cursor *cursor)
{
	const struct lbrcap_hit *record;

	while ((record = ring_peek(&cursor->cpu->ring)) && record->site == GAP_SITE &&
	       !untold(cursor, record->retval))
		ring_consume(&cursor->cpu->ring, record);
	return record;
}

/* A hit in an unsafe context can't read the clock, so its gap is given the time @now. */
static bool peek(struct cursor *cursor, u64 now, struct item *item)
{
	item->cursor = cursor;
	item->record = next_record(cursor);
	if (!item->record) {
		/* If the ring is still empty after these are read, no hit precedes the losses. */
		item->lost = smp_load_acquire(&cursor->cpu->lost);
		item->time = smp_load_acquire(&cursor->cpu->full_since) ?: now;
		item->record = next_record(cursor);
	}
	if (!item->record)
		return !cursor->has_told_open_gap && untold(cursor, item->lost);
	item->time = item->record->time_ns;
	item->lost = item->record->retval;
	return true;
}

static bool find_oldest(struct merge *merge, u64 until, struct item *oldest)
{
	u64 now = min(until, merge->round_time);
	struct cursor *cursor;
	bool found = false;
	struct item item;

	for (cursor = merge->round; cursor; cursor = cursor->next) {
		if (peek(cursor, now, &item) && item.time <= until) {
			*oldest = item;
			until = item.time;
			found = true;
		}
	}
	return found;
}

bool merge_has_more(struct merge *merge, u64 until)
{
	struct item item;

	return find_oldest(merge, until, &item);
}

size_t merge_plan(struct merge *merge)
{
	u32 most = merge->session->recorder.ring_size < BIG_RING ? SMALL_HITS_SIZE : BIG_HITS_SIZE;
	struct cursor *cursor;
	u64 waiting = 0;

	for (cursor = merge->round; cursor; cursor = cursor->next)
		waiting += ring_used(&cursor->cpu->ring);
	merge->room = clamp_t(u64, waiting, RING_MAX_RECORD, most);
	return nla_total_size(merge->room) + nla_total_size(sizeof(merge->losses));
}

/* The clock for NMIs may step back by nanoseconds when it is adjusted. */
u64 merge_stamp(struct merge *merge, u64 time)
{
	return merge->last_time = max(time, merge->last_time);
}

static bool put_hit(struct merge *merge, const struct item *item, struct sk_buff *skb,
		    struct nlattr *hits)
{
	const struct lbrcap_hit *record = item->record;
	struct lbrcap_hit *copy;

	if (nla_len(hits) + record->size > merge->room)
		return false;
	copy = memcpy(skb_put(skb, record->size), record, record->size);
	hits->nla_len += copy->size;
	copy->time_ns = merge_stamp(merge, item->time);
	merge->session->sites[copy->site].delivered++;
	return true;
}

static bool put_loss(struct merge *merge, const struct item *item, const struct nlattr *hits)
{
	struct cursor *cursor = item->cursor;

	if (merge->nr_losses == MAX_LOSSES)
		return false;
	merge->losses[merge->nr_losses++] = (struct lbrcap_loss){
		.time_ns = merge_stamp(merge, item->time),
		.count = untold(cursor, item->lost),
		.cpu = cursor - merge->cursors,
		.offset = nla_len(hits),
	};
	cursor->told = max(item->lost, cursor->told);
	cursor->rejected = 0;
	cursor->has_told_open_gap |= !item->record;
	return true;
}

void merge_fill(struct merge *merge, struct sk_buff *skb, u64 until)
{
	struct nlattr *hits = nla_reserve(skb, LBRCAP_A_HITS, 0);
	struct item item;

	merge->nr_losses = 0;
	while (find_oldest(merge, until, &item)) {
		bool is_hit = item.record && item.record->site != GAP_SITE;

		if (!(is_hit ? put_hit(merge, &item, skb, hits) : put_loss(merge, &item, hits)))
			break;
		if (item.record)
			ring_consume(&item.cursor->cpu->ring, item.record);
	}
	if (merge->nr_losses)
		nla_put(skb, LBRCAP_A_LOSSES, merge->nr_losses * sizeof(*merge->losses),
			merge->losses);
}

void merge_take_back(struct merge *merge, const struct sk_buff *skb)
{
	const struct nlattr *hits = nlmsg_attrdata(nlmsg_hdr(skb), GENL_HDRLEN);
	const struct lbrcap_hit *hit;
	unsigned int i;
	int at;

	for (at = 0; at < nla_len(hits); at += hit->size) {
		hit = nla_data(hits) + at;
		merge->session->sites[hit->site].delivered--;
		merge->session->rejected++;
		merge->cursors[hit->cpu].rejected++;
	}
	for (i = 0; i < merge->nr_losses; i++)
		merge->cursors[merge->losses[i].cpu].rejected += merge->losses[i].count;
}
