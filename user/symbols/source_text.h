/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a source line, where this kernel's source is at hand. */
#ifndef LBRCAP_SYMBOLS_SOURCE_TEXT_H
#define LBRCAP_SYMBOLS_SOURCE_TEXT_H

#include "symbols/kernel.h"

/* Of "fs/open.c:120", without its indentation and safe on a terminal; or NULL. To be freed. */
char *source_text(const struct kernel *kernel, const char *file_and_line);

#endif
