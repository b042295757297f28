/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's hits of one session. Hits write, one at a time and with interrupts off, and the
 * session's sender reads.
 *
 * A record never wraps: one that starts near the end runs on into slack behind it.
 */
#ifndef LBRCAP_NETLINK_RING_H
#define LBRCAP_NETLINK_RING_H

#include <linux/topology.h>
#include <linux/vmalloc.h>
#include <uapi/linux/lbrcap.h>

/* A struct lbrcap_stepping, in their place, is smaller. */
#define RING_MAX_DETAILS (sizeof(struct lbrcap_details) + LBRCAP_NR_ARGS * LBRCAP_MAX_STRING)
#define RING_MAX_RECORD                                    \
	(sizeof(struct lbrcap_hit) + RING_MAX_DETAILS +    \
	 LBRCAP_MAX_DEPTH * sizeof(struct lbrcap_branch) + \
	 (LBRCAP_NR_ARGS + LBRCAP_MAX_STACK) * sizeof(u64))

struct ring {
	void *data;
	u32 size; /* a power of two */
	u32 head;
	u32 writing;   /* set before a record's time is taken, and until the record is visible */
	u64 last_time; /* of the newest hit */
	u32 tail ____cacheline_aligned;
};

static inline int ring_init(struct ring *ring, u32 size, int cpu)
{
	ring->size = size;
	ring->data = vzalloc_node(size + RING_MAX_RECORD, cpu_to_node(cpu));
	return ring->data ? 0 : -ENOMEM;
}

/* The writer */

static inline u32 ring_used(const struct ring *ring)
{
	return READ_ONCE(ring->head) - READ_ONCE(ring->tail);
}

static inline void ring_begin(struct ring *ring)
{
	/* A full barrier, which pairs with the one in ring_complete_until(). */
	xchg(&ring->writing, true);
}

/* NULL if there is no room for @size bytes. */
static inline struct lbrcap_hit *ring_reserve(struct ring *ring, u32 size)
{
	if (unlikely(ring_used(ring) + size > ring->size))
		return NULL;
	return ring->data + (ring->head & (ring->size - 1));
}

static inline void ring_commit(struct ring *ring, const struct lbrcap_hit *record)
{
	smp_store_release(&ring->head, ring->head + record->size);
}

/* Also after a hit that left no record, or a CPU that is being throttled would hold up the rest. */
static inline void ring_end(struct ring *ring, u64 now)
{
	smp_store_release(&ring->last_time, now);
	smp_store_release(&ring->writing, false);
}

/* The reader */

/* The time up to which no more records will come. The caller has just read the clock as @now. */
static inline u64 ring_complete_until(const struct ring *ring, u64 now)
{
	smp_mb();
	if (!smp_load_acquire(&ring->writing))
		return now;
	return min(now, smp_load_acquire(&ring->last_time));
}

static inline const struct lbrcap_hit *ring_peek(const struct ring *ring)
{
	if (smp_load_acquire(&ring->head) == ring->tail)
		return NULL;
	return ring->data + (ring->tail & (ring->size - 1));
}

static inline void ring_consume(struct ring *ring, const struct lbrcap_hit *record)
{
	smp_store_release(&ring->tail, ring->tail + record->size);
}

#endif
