// SPDX-License-Identifier: GPL-2.0
/* 4.8 gave each event a pointer for its PMU. */
#include <linux/perf_event.h>

const size_t test = offsetof(struct perf_event, pmu_private);
