/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mitigation of Indirect Target Selection (ITS) makes a thunk for about half of all indirect
 * branches, at boot and at each load of a module. kallsyms has none of them.
 */
#ifndef LBRCAP_SYMBOLS_THUNKS_H
#define LBRCAP_SYMBOLS_THUNKS_H

#include "model/hit.h"
#include "symbols/kernel.h"

/* Whether the running kernel has such thunks. With retpolines it needs none. */
bool thunks_are_made(void);
/* Gives each page of them that the hit has passed a symbol. Returns whether one is new. */
bool thunks_name(struct kernel *kernel, const struct hit *hit);

#endif
