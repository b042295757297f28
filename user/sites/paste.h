/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the SPEC in a line of an oops, a WARN, a stack trace, kallsyms, perf or crash. */
#ifndef LBRCAP_SITES_PASTE_H
#define LBRCAP_SITES_PASTE_H

#include "base/util.h"

/* A part that the line lacks is NULL or 0. */
struct pasted {
	char *spec; /* as someone would type it */
	char *module, *build_id;
	u64 address;
	bool is_symbol; /* @address is where the function begins */
};

/* Returns false if the line names several functions, or none. Either way, call pasted_free(). */
bool pasted_parse(struct pasted *pasted, const char *line);
void pasted_free(struct pasted *pasted);

#endif
