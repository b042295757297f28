/* SPDX-License-Identifier: GPL-2.0 */
/* Why a stepped call has failed: the check that decided it, or else what stands in the way. */
#ifndef LBRCAP_ANALYSIS_EXPLAIN_H
#define LBRCAP_ANALYSIS_EXPLAIN_H

#include "analysis/decide_value.h"
#include "analysis/replay.h"

struct test {
	u64 addr;
	enum outcome outcome;
	enum {
		NO_VALUES,
		COMPARED, /* one value with another */
		MASKED,	  /* one with a mask */
		TESTED,	  /* one, for its sign or for 0 */
	} kind;
	s64 values[2];
	bool is_known[2];
};

struct explanation {
	/* The check; then each later test that only passed its verdict on. Empty if undecided. */
	VECTOR(struct test) tests;
	VECTOR(u64) chain; /* the calls that led to the check, innermost first */

	enum obstacle obstacle;
	u64 lead; /* the instruction at which the search ended; or 0 */
};

void explain(struct explanation *explanation, struct kernel *kernel, const struct hit *hit);
void explanation_free(struct explanation *explanation);

#endif
