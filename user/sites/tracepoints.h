/* SPDX-License-Identifier: GPL-2.0 */
/* From the argument of --tracepoint, [SYSTEM:]NAME, to sites. */
#ifndef LBRCAP_SITES_TRACEPOINTS_H
#define LBRCAP_SITES_TRACEPOINTS_H

#include "model/trace.h"
#include "symbols/symtab.h"

/* Adds those that are new. @symtab has its variables. Exits if @pattern matches none. */
void tracepoints_add(struct trace *trace, const struct symtab *symtab, const char *pattern);

#endif
