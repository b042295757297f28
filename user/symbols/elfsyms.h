/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of a program or library, by their offset in its file. */
#ifndef LBRCAP_SYMBOLS_ELFSYMS_H
#define LBRCAP_SYMBOLS_ELFSYMS_H

#include "base/util.h"

struct elfsyms;

/* Closes @fd. The result is empty if that is -1, if it isn't ELF, or if there is no libelf. */
struct elfsyms *elfsyms_load(int fd);
void elfsyms_free(void *elfsyms);
/* "function+0x1c", to be freed; or NULL. */
char *elfsyms_label(const struct elfsyms *file, u64 offset);

#endif
