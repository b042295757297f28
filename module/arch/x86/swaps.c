// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/swaps.h"
#include "compat/sched.h"
#include "compat/unwind.h"

#define ROW_BITS (KERNEL_UNWINDS_KRETPROBES ? 1 : 8)
#define ROW_SIZE 8

struct swap {
	const unsigned long *slot; /* NULL while it is free; claimed by cmpxchg() */
	const void *owner;	   /* set last, and cleared first */
	unsigned long addr, trampoline;
	pid_t pid; /* a task may die in the call, and its stack go to another */
};

static struct swap swaps[ROW_SIZE << ROW_BITS];

static struct swap *row_of(const unsigned long *slot)
{
	return swaps + (size_t)hash_pointer(slot, ROW_BITS) * ROW_SIZE;
}

static struct swap *swap_at(const unsigned long *slot)
{
	struct swap *row, *swap;

	if (KERNEL_UNWINDS_KRETPROBES || !slot)
		return NULL;
	row = row_of(slot);
	for (swap = row; swap < row + ROW_SIZE; swap++)
		if (READ_ONCE(swap->slot) == slot && READ_ONCE(swap->owner))
			return swap;
	return NULL;
}

static void swap_free(struct swap *swap, const void *owner)
{
	if (owner && cmpxchg(&swap->owner, owner, NULL) == owner)
		smp_store_release(&swap->slot, NULL);
}

void swap_forget(const unsigned long *slot)
{
	struct swap *swap = swap_at(slot);

	if (swap)
		swap_free(swap, READ_ONCE(swap->owner));
}

void swap_note(const unsigned long *slot, unsigned long addr, const void *owner)
{
	struct swap *row, *swap;

	/* After a tail call from another probed function, the trampoline was there already. */
	if (KERNEL_UNWINDS_KRETPROBES || *slot == addr)
		return;
	swap_forget(slot);
	row = row_of(slot);
	for (swap = row; swap < row + ROW_SIZE; swap++) {
		if (cmpxchg(&swap->slot, NULL, slot))
			continue;
		swap->addr = addr;
		swap->trampoline = *slot;
		swap->pid = current->pid;
		smp_store_release(&swap->owner, owner);
		return;
	}
}

/* The slot is read again, in case the swap has been dropped and used again meanwhile. */
unsigned long swap_undo(const unsigned long *slot, unsigned long addr)
{
	const struct swap *swap = swap_at(slot);
	unsigned long original;

	if (!swap || swap->trampoline != addr || swap->pid != current->pid)
		return addr;
	original = smp_load_acquire(&swap->addr);
	return READ_ONCE(swap->slot) == slot ? original : addr;
}

void swaps_drop(const void *owner)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(swaps); i++)
		if (READ_ONCE(swaps[i].owner) == owner)
			swap_free(&swaps[i], owner);
}
