/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Points a live perf breakpoint at another address, on this CPU and in any context. perf's own way
 * to do that sleeps. With interrupts off. Its first address has to be one that nobody else uses.
 */
#ifndef LBRCAP_X86_DEBUG_ADDRESS_H
#define LBRCAP_X86_DEBUG_ADDRESS_H

#include <linux/perf_event.h>

/* Returns the address that it had, or 0 if its register can't be found until perf sets it again. */
unsigned long debug_address_swap(struct perf_event *event, unsigned long addr);

#endif
