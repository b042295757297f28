/* SPDX-License-Identifier: GPL-2.0 */
/* What a site's function or tracepoint takes and returns, from DWARF or else from BTF. */
#ifndef LBRCAP_SITES_PROTOTYPE_H
#define LBRCAP_SITES_PROTOTYPE_H

#include "model/trace.h"
#include "symbols/kernel.h"
#include "symbols/types.h"

/* It starts with @kernel, and zeros. */
struct prototypes {
	struct kernel *kernel;
	struct table functions; /* the symbols, by the hash of their name */
	struct table btf;	/* by the hash of the image's name */
};

/* It lasts until prototypes_free(). */
struct prototype {
	struct member params[LBRCAP_NR_ARGS]; /* the nth is in the nth argument register */
	size_t nr_params;
	const char *no_names; /* why the parameters are unknown; or NULL */
	bool has_result;      /* @result is known, though it may be void */
	struct type result;
};

struct prototype prototype_of(struct prototypes *prototypes, const struct site *site);
void prototypes_free(struct prototypes *prototypes);

#endif
