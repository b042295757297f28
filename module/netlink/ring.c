// SPDX-License-Identifier: GPL-2.0
#include <linux/topology.h>
#include <linux/vmalloc.h>

#include "netlink/ring.h"

int ring_init(struct ring *ring, u32 size, int cpu)
{
	ring->size = size;
	ring->data = vzalloc_node(size + RING_MAX_RECORD, cpu_to_node(cpu));
	return ring->data ? 0 : -ENOMEM;
}

void ring_free(struct ring *ring)
{
	vfree(ring->data);
}

/* The time up to which no more records will come. The caller has just read the clock as @now. */
u64 ring_complete_until(const struct ring *ring, u64 now)
{
	smp_mb();
	if (!smp_load_acquire(&ring->writing))
		return now;
	return min(now, smp_load_acquire(&ring->last_time));
}

const struct lbrcap_hit *ring_peek(const struct ring *ring)
{
	if (smp_load_acquire(&ring->head) == ring->tail)
		return NULL;
	return ring->data + (ring->tail & (ring->size - 1));
}

void ring_consume(struct ring *ring, const struct lbrcap_hit *record)
{
	smp_store_release(&ring->tail, ring->tail + record->size);
}
