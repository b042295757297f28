// SPDX-License-Identifier: GPL-2.0
/* 4.12 has perf itself refuse an event for a CPU that is going offline. */
#include <linux/perf_event.h>

const size_t test = offsetof(struct perf_cpu_context, online);
