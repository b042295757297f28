/* SPDX-License-Identifier: GPL-2.0 */
/* From the expression of --where to the operations that the module runs at one site. */
#ifndef LBRCAP_WHERE_COMPILE_H
#define LBRCAP_WHERE_COMPILE_H

#include "model/trace.h"
#include "symbols/types.h"
#include "where/parse.h"

/* A value that the module can fetch. With no type it has @size bytes, in @form. */
struct input {
	const char *name; /* or NULL */
	struct type type;
	u8 size;
	enum form form;
};

/* What there is at a site. */
struct scope {
	struct input args[LBRCAP_NR_ARGS];
	const char *no_args;  /* why there are none; or NULL */
	const char *no_names; /* why they have no names; or NULL */
	struct input value;   /* "retval" or "value"; it has no name where there is none */
};

/* Returns NULL, or what is wrong, to be freed. */
char *where_compile(const struct where *where, const struct scope *scope,
		    struct fetch_list *condition);

#endif
