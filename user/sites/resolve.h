/* SPDX-License-Identifier: GPL-2.0 */
/* From each SPEC to the addresses that it means. */
#ifndef LBRCAP_SITES_RESOLVE_H
#define LBRCAP_SITES_RESOLVE_H

#include "model/trace.h"
#include "sites/query.h"
#include "symbols/kernel.h"

/* Fills in the trace's sites. Ends the program if a SPEC means none. */
void sites_resolve(struct trace *trace, struct kernel *kernel, const struct site_query *query);
/* The site as the module takes it, with its exits where breakpoints may be used. */
struct lbrcap_site site_request(const struct site *site, const struct trace *trace,
				struct kernel *kernel, enum lbrcap_route route);

#endif
