// SPDX-License-Identifier: GPL-2.0
/* Since 3.15 a tracepoint is looked up in a list. Before, a probe was registered by its name. */
#include <linux/tracepoint.h>

void test(void)
{
	for_each_kernel_tracepoint(NULL, NULL);
}
