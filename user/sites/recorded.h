/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a recording's sites the command line chooses. */
#ifndef LBRCAP_SITES_RECORDED_H
#define LBRCAP_SITES_RECORDED_H

#include "model/trace.h"
#include "sites/query.h"
#include "symbols/kernel.h"

bool query_chooses_sites(const struct site_query *query);
/* @symtab has the site's function by the time of its first hit. */
bool query_chooses(const struct site_query *query, const struct symtab *symtab,
		   const struct site *site);
/* Once all is read. Returns false, and says so, if it names something that is no site. */
bool query_fits(const struct site_query *query, const struct symtab *symtab,
		const struct trace *trace, const char *file);

#endif
