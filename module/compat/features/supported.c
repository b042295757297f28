// SPDX-License-Identifier: GPL-2.0
/* Linux 4.4 added this filter, and RHEL 7 has it. */
#include <linux/perf_event.h>

const int test = PERF_SAMPLE_BRANCH_CALL;
