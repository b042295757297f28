/* SPDX-License-Identifier: GPL-2.0 */
/* The sites that the command line asks for. */
#ifndef LBRCAP_SITES_QUERY_H
#define LBRCAP_SITES_QUERY_H

#include "sites/spec.h"
#include "sites/syscalls.h"
#include "sites/watch.h"
#include "where/parse.h"

struct site_query {
	VECTOR(struct spec) specs;
	struct syscall_names syscalls;
	VECTOR(char *) tracepoints;
	VECTOR(struct watch_spec) watches;
	struct where where;  /* its @root is NULL if there is none */
	bool wants_syscalls; /* those, or with none all */
	bool wants_warnings;
	bool wants_params;
	bool at_return;
	bool must_fail;		 /* leave out the functions whose result can't be an error */
	bool is_unlimited;	 /* the sites are only listed, so there may be too many to trace */
	enum lbrcap_route route; /* a trigger, or "auto" for the module to choose */
};

#endif
