/* SPDX-License-Identifier: GPL-2.0 */
/* The argument of --func. */
#ifndef LBRCAP_SITES_SPEC_H
#define LBRCAP_SITES_SPEC_H

#include "base/util.h"

enum spec_kind {
	SPEC_NAME,
	SPEC_GLOB,
	SPEC_OFFSET,
	SPEC_ADDRESS,
	SPEC_LINE,
};

struct spec {
	const char *text; /* as given */
	enum spec_kind kind;
	char *module; /* NULL for any */
	char *name;   /* of the function or the file */
	u64 number;   /* the offset, address or line */

	/* What else a pasted line has said; or 0. */
	u64 size;	   /* of the function */
	u64 seen_at;	   /* the address, in any boot */
	char *build_id;	   /* of the module, in hex */
	bool lacks_offset; /* only @seen_at tells where in the function it is */
};

/* Returns NULL, or what is wrong. Either way, call spec_free(). */
const char *spec_parse(struct spec *spec, const char *text);
void spec_free(struct spec *spec);

#endif
