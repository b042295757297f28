/* SPDX-License-Identifier: GPL-2.0 */
/* Which hits to keep. The module applies this to a live trace, and the reader to a recording. */
#ifndef LBRCAP_MODEL_FILTER_H
#define LBRCAP_MODEL_FILTER_H

#include "model/hit.h"

struct ids {
	u32 at[LBRCAP_MAX_IDS];
	size_t len;
};

/* A part that is empty passes every hit. */
struct filter {
	struct ids pids, tids;
	char comm[LBRCAP_COMM_LEN];
	u8 cpus[LBRCAP_MAX_CPUS / 8]; /* a bitmap */
	size_t cpus_size;
	bool errors;	      /* only the returns that fail */
	VECTOR(u16) errnos;   /* and only with these */
	bool excludes_errnos; /* or with any but those */
};

bool filter_passes_error(const struct filter *filter, unsigned int error);
bool filter_passes(const struct filter *filter, const struct hit *hit);

#endif
