// SPDX-License-Identifier: GPL-2.0
/* Linux 6.0 gave each event a count of its lost samples, which PERF_FORMAT_LOST reads. */
#include <linux/perf_event.h>

const size_t test = offsetof(struct perf_event, lost_samples);
