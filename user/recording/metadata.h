/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that give a recording's addresses their meaning: images, symbols, code and locations.
 * Each is added once, before the first hit that needs it.
 */
#ifndef LBRCAP_RECORDING_METADATA_H
#define LBRCAP_RECORDING_METADATA_H

#include "symbols/location.h"

struct cold_part {
	u64 hash; /* of its function's name */
	u64 addr;
};

/* It starts with the first three, and zeros. Its records are appended to @buf. */
struct metadata {
	const struct trace *trace;
	struct locations *locs;
	struct buf *buf;
	VECTOR(struct cold_part) cold_parts;

	/* What it holds since the last RECORD_FORGET. */
	struct table symbols, blocks, location_ids;
	struct table histories; /* whose every address it can name */
	struct table paths;	/* whose deciding branch it can name */
	size_t nr_plain_callees;
};

/* Adds the image of vmlinux, which is never forgotten. */
void metadata_add_core(struct metadata *meta);
/* Adds what is needed whatever the hits are. */
void metadata_begin(struct metadata *meta);
void metadata_add_hit(struct metadata *meta, const struct hit *hit);
/* Frees what it has kept, and is then as at its start. */
void metadata_forget(struct metadata *meta);

#endif
