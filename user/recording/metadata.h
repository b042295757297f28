/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that give a recording's addresses their meaning: images, symbols, code and places.
 * Each is added once, before the first hit that needs it.
 */
#ifndef LBRCAP_RECORDING_METADATA_H
#define LBRCAP_RECORDING_METADATA_H

#include "symbols/location.h"

/* Its records are appended to @buf. */
struct legend *legend_new(const struct trace *trace, struct places *places, struct buf *buf);
/* Adds what is needed whatever the hits are. */
void legend_begin(struct legend *legend);
void legend_add_hit(struct legend *legend, const struct hit *hit);
/* Voids what it has added, and begins again. Follows places_forget(). */
void legend_restart(struct legend *legend);
void legend_free(struct legend *legend);

#endif
