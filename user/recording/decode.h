/* SPDX-License-Identifier: GPL-2.0 */
/* From a record to what it says: of the trace, of its kernel, or an event. */
#ifndef LBRCAP_RECORDING_DECODE_H
#define LBRCAP_RECORDING_DECODE_H

#include "recording/reading.h"

/* Returns false if it is malformed. */
bool decode_record(struct reader *reader, u32 type, const char *payload, size_t size);

#endif
