// SPDX-License-Identifier: GPL-2.0
/* Since 4.4 a tracepoint's probes have an order. Before, the newest ran last. */
#include <linux/tracepoint.h>

int test(void)
{
	return tracepoint_probe_register_prio(NULL, NULL, NULL, 0);
}
