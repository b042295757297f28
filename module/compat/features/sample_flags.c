// SPDX-License-Identifier: GPL-2.0
/* 6.1 has the PMU mark the fields of a sample that it filled in. */
#include <linux/perf_event.h>

const size_t test = offsetof(struct perf_sample_data, sample_flags);
