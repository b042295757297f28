/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording. The functions that return false have found that it takes no more. */
#ifndef LBRCAP_RECORDING_WRITER_H
#define LBRCAP_RECORDING_WRITER_H

#include "cmd/options.h"
#include "symbols/location.h"

/* Ends the program if the file can't be made. */
struct recorder *recorder_open(const struct options *options, const struct trace *trace,
			       struct places *places);
void recorder_begin(struct recorder *recorder);
/* @record is the module's, from which @hit was decoded. */
bool recorder_hit(struct recorder *recorder, struct hit *hit, const void *record);
bool recorder_loss(struct recorder *recorder, const struct loss *loss);
bool recorder_detach(struct recorder *recorder, const struct detach *detach);
bool recorder_flush(struct recorder *recorder);
/* Follows places_forget(). */
void recorder_forget(struct recorder *recorder);
/* Returns false, having said why, if it stopped at anything but --max-size or a closed pipe. */
bool recorder_end(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

#endif
