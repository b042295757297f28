/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording. */
#ifndef LBRCAP_RECORDING_WRITER_H
#define LBRCAP_RECORDING_WRITER_H

#include "model/event.h"
#include "symbols/location.h"

/* @max_size is 0 for no limit. Ends the program if the file can't be made. */
struct writer *writer_open(const char *path, u64 max_size, bool overwrites, struct trace *trace,
			   struct locations *locs);
/* Its end frees it, and fails if it stopped at anything but @max_size or a closed pipe. */
extern const struct sink_ops writer_ops;

#endif
