/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_STACK_H
#define LBRCAP_STACK_H

#include "capture.h"

/* Writes up to LBRCAP_MAX_STACK addresses, the site's first, and returns their number. */
unsigned int hit_stack(const struct hit *hit, u64 *stack);

/* The same from here, through the capture path. */
unsigned int handler_stack(u64 *stack);

#endif
