/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's machine code: from /proc/kcore, or from a recording. */
#ifndef LBRCAP_SYMBOLS_KCORE_H
#define LBRCAP_SYMBOLS_KCORE_H

#include "base/table.h"

/* Follows the name of a file in /proc. */
#define IS_MASKED                                  \
	"is empty, as when a container masks it\n" \
	"  run lbrcap-read on the host, or in a privileged container"

#define CODE_BLOCK 256

struct code {
	bool live;
	bool opened;
	int fd;
	int error; /* why /proc/kcore can't be read */
	VECTOR(struct segment) segments;
	struct table blocks; /* of CODE_BLOCK bytes, by address */
};

/* The block at @addr, a multiple of CODE_BLOCK, or NULL. Once read, a block doesn't change. */
const u8 *code_block(struct code *code, u64 addr);
void code_add_block(struct code *code, u64 addr, const u8 *bytes);
/* Returns how many bytes it could read. */
size_t code_read(struct code *code, u64 addr, u8 *bytes, size_t size);
/* NULL if the running kernel's code can be read, or else why not. */
const char *code_problem(struct code *code);
void code_forget(struct code *code);
void code_free(struct code *code);

#endif
