// SPDX-License-Identifier: GPL-2.0
/* Since 4.9 an event keeps note of being a software event. Before, its PMU was asked. */
#include <linux/perf_event.h>

const size_t test = offsetof(struct perf_event, event_caps);
