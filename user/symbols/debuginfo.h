/* SPDX-License-Identifier: GPL-2.0 */
/* What DWARF knows about vmlinux or one module. Every address is the running kernel's. */
#ifndef LBRCAP_SYMBOLS_DEBUGINFO_H
#define LBRCAP_SYMBOLS_DEBUGINFO_H

#include "symbols/kernel.h"
#include "symbols/types.h"

#define NEEDS_LIBDW                                                \
	"needs libdw, and this lbrcap-read was built without it\n" \
	"  install elfutils-devel or libdw-dev, and build it again"
#define GET_DEBUGINFO \
	"install kernel-debuginfo (Debian: linux-image-*-dbg), or pass --vmlinux or --debug-dir"

extern const bool have_debuginfo;

struct frame {
	char *function;
	char *line; /* "fs/eventpoll.c:2100" */
};

/* A source line, then the call of each inlined function around it. The last isn't inlined. */
NAMED_VECTOR(srcline, struct frame);

struct copy {
	u64 addr;
	bool inlined;
};

NAMED_VECTOR(copies, struct copy);

/* Whether --vmlinux and --debug-dir, if given, are of use. If not, it has said why. */
bool debuginfo_check_paths(struct kernel *kernel);
/* Looks for it once, and with @may_fetch asks debuginfod too. NULL if there is none. */
struct debuginfo *debuginfo_get(struct kernel *kernel, struct image *image, bool may_fetch);

static inline struct debuginfo *debuginfo_of(struct kernel *kernel, const struct symbol *symbol)
{
	return debuginfo_get(kernel, kernel_image(kernel, symbol_module(&kernel->symtab, symbol)),
			     true);
}

void debuginfo_srcline(struct debuginfo *debuginfo, u64 addr, struct srcline *srcline);
/* The function that holds @addr, as its source declares it. Or void: with no source, if the
 * file is silent about it. */
struct type debuginfo_function(struct debuginfo *debuginfo, u64 addr);
/* Adds each place where a call of @name begins. */
void debuginfo_find_function(struct debuginfo *debuginfo, const char *name, struct copies *copies);
/*
 * Adds the first instruction of @line in each copy of its function. Returns the next line with
 * code after @line, 0 if there is none, or -1 if the file is unknown.
 */
int debuginfo_find_line(struct debuginfo *debuginfo, const char *file, int line,
			struct copies *copies);

#endif
