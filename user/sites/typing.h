/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the sites what depends on types: their results' sizes, their parameters and their
 * condition. */
#ifndef LBRCAP_SITES_TYPING_H
#define LBRCAP_SITES_TYPING_H

#include "sites/query.h"
#include "symbols/kernel.h"

/* Drops those that can't do what is asked, and says so. Exits if --where fits none. */
void sites_add_types(struct trace *trace, struct kernel *kernel, const struct site_query *query);

#endif
