/* SPDX-License-Identifier: GPL-2.0 */
/* The argument of --watch: [MODULE:]SYMBOL[+OFFSET][/BYTES][:rw], or the same with 0xADDRESS. */
#ifndef LBRCAP_SITES_WATCH_H
#define LBRCAP_SITES_WATCH_H

#include "model/trace.h"
#include "symbols/symtab.h"

struct watch_spec {
	const char *text; /* as given */
	char *module;	  /* NULL for any */
	char *name;	  /* NULL for an address */
	u64 offset;	  /* or that address */
	u64 size;	  /* 0 if it isn't given */
	bool has_reads;
};

/* Returns NULL, or what is wrong. */
const char *watch_parse(struct watch_spec *spec, const char *text);
/* @symtab has its variables. Exits if the watch means no place, or several. */
struct site watch_site(const struct symtab *symtab, const struct watch_spec *spec);

#endif
