/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that give a recording's addresses their meaning: images, symbols, code and places.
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
struct legend {
	const struct trace *trace;
	struct places *places;
	struct buf *buf;
	VECTOR(struct cold_part) cold_parts;

	/* What it holds since the last RECORD_FORGET. */
	struct table symbols, blocks, place_ids;
	struct table histories; /* whose every address it can name */
	struct table paths;	/* whose deciding branch it can name */
};

/* Adds what is needed whatever the hits are. */
void legend_begin(struct legend *legend);
void legend_add_hit(struct legend *legend, const struct hit *hit);
/* Frees what it has kept, and is then as at its start. */
void legend_forget(struct legend *legend);

#endif
