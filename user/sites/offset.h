/* SPDX-License-Identifier: GPL-2.0 */
/* From "name+0x1c", and whatever was pasted with it, to the one address that it means. */
#ifndef LBRCAP_SITES_OFFSET_H
#define LBRCAP_SITES_OFFSET_H

#include "sites/spec.h"
#include "symbols/kernel.h"

/* lbrcap's own functions can't be probed, and mustn't spoil a name that they happen to share. */
bool spec_allows_module(const struct spec *spec, const char *module);

/* Whether the function has the size that the SPEC gives, if that gives one. */
bool spec_allows_size(const struct spec *spec, const struct symtab *symtab,
		      const struct symbol *symbol);

/*
 * Returns the function, and sets @offset; or NULL if none has that name. Ends the program if the
 * SPEC fits several, or is of another build.
 */
struct symbol *offset_find(struct kernel *kernel, const struct spec *spec, u64 *offset);

#endif
