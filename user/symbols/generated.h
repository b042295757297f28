/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the code that the kernel makes as it runs. */
#ifndef LBRCAP_SYMBOLS_GENERATED_H
#define LBRCAP_SYMBOLS_GENERATED_H

#include "model/hit.h"
#include "symbols/kernel.h"

/*
 * The mitigation of Indirect Target Selection (ITS) makes a thunk for about half of all indirect
 * branches, unless there are retpolines. kallsyms has none of them.
 */
bool thunks_are_made(void);
/* Gives each page of them that the hit has passed a symbol. Returns whether one is new. */
bool thunks_name(struct kernel *kernel, const struct hit *hit);

/* While the names of BPF programs are stale: reads them again, and returns true, if @hit needs it.
 */
bool bpf_rename(struct kernel *kernel, const struct hit *hit);

#endif
