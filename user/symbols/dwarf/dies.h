/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that call libdw. */
#ifndef LBRCAP_SYMBOLS_DWARF_DIES_H
#define LBRCAP_SYMBOLS_DWARF_DIES_H

#include <elfutils/libdwfl.h>

#include "symbols/debuginfo.h"

#define MAX_NESTING 32

/* A piece of text, where DWARF has it and where the running kernel has. */
struct relocation {
	u64 dwarf, live, size;
};

struct unit_range {
	u64 start, end;
	size_t unit;
};

struct debuginfo {
	struct types types;
	VECTOR(Dwarf_Die) type_dies;
	struct table type_ids; /* by the entry's place in memory */
	Dwfl *dwfl;
	Dwarf *dwarf, *shared; /* the second has what dwz has moved out of the first */
	int shared_fd;
	VECTOR(struct relocation) relocations;
	VECTOR(Dwarf_Die) units;
	VECTOR(Dwarf_Die) shared_units;	  /* have no code, and are imported by those */
	VECTOR(struct unit_range) ranges; /* by start */
	char *source_root;		  /* of the kernel, if its files have absolute names */
};

/* Fills in the last four. Returns the name of a .dwo file that is missing, or NULL. */
const char *debuginfo_index(struct debuginfo *debuginfo);
/* For an image with no build ID: adds its relocations, if the file has its functions as they ran.
 */
bool match_symbols(struct debuginfo *debuginfo, Dwfl_Module *module, const struct kernel *kernel,
		   const char *image);
/* 0 for code that isn't in the running kernel: init text, or what the linker has dropped. */
u64 to_live(const struct debuginfo *debuginfo, u64 addr);
/* Turns @addr into DWARF's, and returns the unit that holds it or NULL. */
Dwarf_Die *find_unit(struct debuginfo *debuginfo, u64 *addr);
/* Stores the function around @addr, then those inlined into it there. Returns their number. */
size_t find_functions(Dwarf_Die *unit, u64 addr, Dwarf_Die *functions);
bool is_scope(int tag);
/* gcc splits a function in two, and may inline the second part back: that is no call. */
bool is_own_part(Dwarf_Die *die);

/* An attribute of an entry, or of the one that it is a copy of. NULL or 0 if there is none. */
const char *string_of(Dwarf_Die *die, unsigned int name);
Dwarf_Word number_of(Dwarf_Die *die, unsigned int name);
const char *file_of(Dwarf_Die *die, unsigned int attribute);

#endif
