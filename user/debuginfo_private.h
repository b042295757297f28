/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that call libdw. */
#ifndef LBRCAP_DEBUGINFO_PRIVATE_H
#define LBRCAP_DEBUGINFO_PRIVATE_H

#include <elfutils/libdwfl.h>

#include "debuginfo.h"

/* A piece of text, where DWARF has it and where the running kernel has. */
struct relocation {
	u64 dwarf, live, size;
};

struct unit_range {
	u64 start, end;
	size_t unit;
};

struct debuginfo {
	Dwfl *dwfl;
	Dwarf *dwarf;
	VECTOR(struct relocation) relocations;
	VECTOR(Dwarf_Die) units;
	VECTOR(struct unit_range) ranges; /* by start */
	char *source_root;		  /* of the kernel, if its files have absolute names */
};

/* Fills in the last three. */
void debuginfo_index(struct debuginfo *debuginfo);

#endif
