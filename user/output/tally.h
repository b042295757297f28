/* SPDX-License-Identifier: GPL-2.0 */
/* Counts failures by kind, in bounded memory. Empty when zeroed. */
#ifndef LBRCAP_OUTPUT_TALLY_H
#define LBRCAP_OUTPUT_TALLY_H

#include "base/table.h"
#include "model/hit.h"

struct kind {
	u64 count;
	size_t order;	      /* of its first failure */
	char *heading, *body; /* as a format has written them for that one; NULL until then */
};

struct tally {
	struct table by_key;
	VECTOR(struct kind *) kinds;
	u64 uncounted; /* failures of kinds for which there was no room */
};

/* Equal for the failures of one call with one error and one explanation. */
u64 failure_key(const struct hit *hit);

/* NULL if it is a new kind, and there are too many. */
struct kind *tally_count(struct tally *tally, u64 key);
/* The most frequent first. */
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

#endif
