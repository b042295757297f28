/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a hit into counts and samples of perf events. */
#ifndef LBRCAP_PERF_SAMPLE_H
#define LBRCAP_PERF_SAMPLE_H

#include <linux/perf_event.h>

#include "capture/hit.h"

int sample_init(void);
void sample_exit(void);

/* For an event that is running on this CPU. @may_sample is false if a rate limit forbids it. */
void sample_hit(struct perf_event *event, struct hit *hit, bool may_sample);
/* Counts a hit without a sample. Returns the hits since the last sample, if it takes any. */
u64 sample_count(struct perf_event *event);

#endif
