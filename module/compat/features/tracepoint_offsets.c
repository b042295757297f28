// SPDX-License-Identifier: GPL-2.0
/* Since 4.19 a module's list of tracepoints may hold offsets. Before, it held pointers. */
#include <linux/tracepoint.h>

void *test(tracepoint_ptr_t *entry)
{
	return tracepoint_ptr_deref(entry);
}
