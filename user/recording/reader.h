/* SPDX-License-Identifier: GPL-2.0 */
/* A recording as a source of events. Nothing in the file is trusted. */
#ifndef LBRCAP_RECORDING_READER_H
#define LBRCAP_RECORDING_READER_H

#include "recording/reading.h"

/* Reads the first bytes into @input. True if they are of no recording, or other known format. */
bool reader_may_be_log(struct reader *reader);
/* Reads up to vmlinux's image. This and the next return false, and say why, on an error. */
bool reader_begin(struct reader *reader);
/* Yields all events. Whatever it returns, the trace then has totals that add up. */
bool reader_events(struct reader *reader);

#endif
