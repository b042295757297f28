// SPDX-License-Identifier: GPL-2.0
/* 4.14 gave each branch of a sample a type. */
#include <linux/perf_event.h>

const int test = PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_BR_COND;
