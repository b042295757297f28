/* SPDX-License-Identifier: GPL-2.0 */
/* What a summary is made of: groups of hits with one result, and the paths in each. */
#ifndef LBRCAP_ANALYSIS_GROUP_H
#define LBRCAP_ANALYSIS_GROUP_H

#include "analysis/decide_value.h"

/* A path, and the hits that took it. It holds all its locations. */
struct path_stats {
	u64 key;
	const struct group *group;
	struct path path;
	u64 count;
	struct location *end, *end_line; /* where its hits were; NULL if the site says that */
	struct decision decision;
	bool leads_elsewhere;	  /* the decision's first lead is outside the site's function */
	struct choice difference; /* from the successes; only for a path with no check */

	size_t nr_samples;
	u32 *cycles; /* a row with one for each step, for each of a fair sample of the hits */
};

/* The hits that share a check, or a difference. */
struct choice_count {
	const struct path_stats *stats; /* the most frequent of their paths */
	const struct choice *choice;
	u64 count;
};

NAMED_VECTOR(choice_counts, struct choice_count);

/* The hits that are undecided for one reason. */
struct unproved {
	enum obstacle obstacle;
	struct location *const *leads; /* a decision's; NULL for hits with no path */
	bool leads_elsewhere;
	u64 count;
};

/* One site's hits with one error; or that return 0; or that return anything else. */
struct group {
	const struct site *site;
	unsigned int error;
	bool has_value;
	s64 lowest, highest;

	u64 count;
	u64 without_history;
	u64 on_rare_paths; /* which were dropped to bound the memory */
	VECTOR(struct path_stats *) paths;

	/* For an error, once the summary has ended. */
	struct choice_counts checks, differences;
	VECTOR(struct unproved) unproved;
	u64 undecided;
	enum versus { /* how the undecided paths compare with the successes */
		TOO_SHORT,
		NO_SUCCESS, /* to compare with */
		SAME_PATH,  /* as a success's, from the entry on */
	} versus;
};

#endif
