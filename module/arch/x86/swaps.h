/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The return addresses that our kretprobes have swapped for the kernel's trampoline. Before Linux
 * 5.16 the unwinder can't get past that, so they are kept here; on later kernels nothing is.
 *
 * A task notes, reads and forgets those on its own stack, with interrupts off.
 */
#ifndef LBRCAP_ARCH_X86_SWAPS_H
#define LBRCAP_ARCH_X86_SWAPS_H

/* @slot has held @addr until just now. If there is no room, stacks end there. */
void swap_note(const unsigned long *slot, unsigned long addr, const void *owner);
void swap_forget(const unsigned long *slot);
/* What @addr, which was found at @slot, stands for. @slot may be NULL. */
unsigned long swap_undo(const unsigned long *slot, unsigned long addr);

/* Forgets the calls whose return won't be seen, once @owner can note no more. */
void swaps_drop(const void *owner);

#endif
