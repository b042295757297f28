/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that find debug information, and that open it. */
#ifndef LBRCAP_SYMBOLS_DWARF_FILES_H
#define LBRCAP_SYMBOLS_DWARF_FILES_H

#include "symbols/dwarf/dies.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* The problems that aren't worth a word, in a file that only has the right name. */
extern const char no_dwarf[], not_elf[];

static inline bool is_core(const struct image *image)
{
	return strcmp(image->name, CORE_IMAGE) == 0;
}

/* A log has no build ID, and a module shows none until its init function is called. */
static inline bool is_known_by_symbols(const struct kernel *kernel, const struct image *image)
{
	return kernel->is_from_log || (image->is_loading && !image->build_id_size);
}

/* Takes over @fd. Returns NULL once the image has its debug information, or else why not. */
const char *debuginfo_open(struct kernel *kernel, struct image *image, int fd, const char *path);

/* Adds the file into which dwz has moved what @path shares, if there is one. Returns as above. */
const char *shared_open(struct debuginfo *debuginfo, struct kernel *kernel, const char *path);
void shared_close(struct debuginfo *debuginfo);

/* Fills in the kernel's @debug_files, once. */
void list_debug_files(struct kernel *kernel);
/* "FOLDER/.build-id/ab/cdef.debug". To be freed. */
char *build_id_path(const char *folder, const u8 *id, size_t size);
/* A file from debuginfod, or -1. */
int fetch_debug_file(const char *name, const u8 *id, size_t size);

#endif
