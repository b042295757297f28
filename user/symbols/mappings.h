/* SPDX-License-Identifier: GPL-2.0 */
/* The code that processes have mapped, which names their addresses. */
#ifndef LBRCAP_SYMBOLS_MAPPINGS_H
#define LBRCAP_SYMBOLS_MAPPINGS_H

#include "base/util.h"

struct mapping {
	u64 start, end, offset, inode;
	u64 since_ns;
	u64 id; /* the same for the same file at the same place; never 0 */
	char *path;
};

struct mappings;

/* Returns NULL, and says why, if no name could be trusted. It looks at @pids at once. */
struct mappings *mappings_open(const u32 *pids, size_t nr_pids);
/* Takes in what processes have mapped since the last call. */
void mappings_update(struct mappings *mappings);

/* What @pid had at @addr at that time, or NULL. It lasts until the next call of either. */
const struct mapping *mappings_find(struct mappings *mappings, u32 pid, u64 addr, u64 time_ns);
/* "function+0x1c", or "[file]+0xOFFSET" where the file names no function. To be freed. */
char *mapping_label(struct mappings *mappings, const struct mapping *mapping, u32 pid, u64 addr);

#endif
