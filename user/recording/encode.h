/* SPDX-License-Identifier: GPL-2.0 */
/* Appends the records that tell of a trace and its events. */
#ifndef LBRCAP_RECORDING_ENCODE_H
#define LBRCAP_RECORDING_ENCODE_H

#include "model/event.h"

/* The file's header and its TRACE. */
void encode_beginning(struct buf *buf, const struct trace *trace, const char *kernel_release,
		      bool is_ring);
void encode_hit(struct buf *buf, const struct hit *hit);
void encode_loss(struct buf *buf, const struct loss *loss);
void encode_detach(struct buf *buf, const struct detach *detach);
/* @lost is the sum of the LOST records so far. The rest gets one here, so that they add up. */
void encode_end(struct buf *buf, const struct trace *trace, u64 lost);
/* At most. */
size_t encoded_end_size(const struct trace *trace);

#endif
