/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_BASE_EXTENT_H
#define LBRCAP_BASE_EXTENT_H

#include <linux/types.h>

/* A range of addresses, such as a function's code. */
struct extent {
	unsigned long start, size;
};

static inline bool extent_has(const struct extent *extent, unsigned long addr)
{
	return addr - extent->start < extent->size;
}

#endif
