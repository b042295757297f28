// SPDX-License-Identifier: GPL-2.0
/* Since 5.13 a perf event can be handed down to new threads alone. */
#include <linux/perf_event.h>

const struct perf_event_attr test = { .inherit_thread = 1 };
