/* SPDX-License-Identifier: GPL-2.0 */
/* From each SPEC to the addresses that it means. */
#ifndef LBRCAP_SITES_RESOLVE_H
#define LBRCAP_SITES_RESOLVE_H

#include "model/trace.h"
#include "sites/spec.h"
#include "sites/syscalls.h"
#include "symbols/kernel.h"

struct site_query {
	VECTOR(struct spec) specs;
	struct syscall_names syscalls;
	bool wants_syscalls; /* those, or with none all */
	bool at_return;
	bool must_fail;		 /* leave out the functions whose result can't be an error */
	bool is_unlimited;	 /* the sites are only listed, so there may be too many to trace */
	enum lbrcap_route route; /* a trigger, or "auto" for the module to choose */
};

/* Fills in the trace's sites. Ends the program if a SPEC means none. */
void sites_resolve(struct trace *trace, struct kernel *kernel, const struct site_query *query);
/* The site as the module takes it, with its exits where breakpoints may be used. */
struct lbrcap_site site_request(const struct site *site, const struct trace *trace,
				struct kernel *kernel, enum lbrcap_route route);

#endif
