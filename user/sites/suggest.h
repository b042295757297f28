/* SPDX-License-Identifier: GPL-2.0 */
/* Suggestions for a name that the kernel doesn't have. */
#ifndef LBRCAP_SITES_SUGGEST_H
#define LBRCAP_SITES_SUGGEST_H

#include "symbols/symtab.h"

/* Adds a line "similar names: a, b" to a message, if there are any. */
void buf_similar_names(struct buf *buf, const struct symtab *symtab, const char *name);

#endif
