// SPDX-License-Identifier: GPL-2.0
/* 4.5 lets an event do without the flags and the cycles of its branches. */
#include <linux/perf_event.h>

const int test = PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;
