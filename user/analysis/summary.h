/* SPDX-License-Identifier: GPL-2.0 */
/* The hits, grouped by site, result and path, in bounded memory. */
#ifndef LBRCAP_ANALYSIS_SUMMARY_H
#define LBRCAP_ANALYSIS_SUMMARY_H

#include "analysis/decide_value.h"
#include "output/output.h"

/* A path, and the hits that took it. It holds all its places. */
struct tally {
	u64 key;
	const struct group *group;
	u64 end; /* as in struct path */
	u64 count;
	bool is_whole; /* it begins with the call of the function that returns */
	struct decision decision;
	bool leads_elsewhere;	  /* the decision's first lead is outside the site's function */
	struct choice difference; /* from the successes; only for a path with no check */

	size_t len;
	struct tally_step {
		struct step step;
		u64 mispredicted;
		bool is_local;	 /* it stays in its function */
		u64 falls_until; /* the straight run after it ends here; 0 if unknown */
	} * steps;
	size_t nr_samples;
	u32 *cycles; /* a row of @len for each of a fair sample of the hits */
};

/* The hits that share a check, or a difference. */
struct verdict {
	const struct tally *tally; /* the most frequent of their paths */
	const struct choice *choice;
	u64 count;
};

struct verdicts {
	VECTOR(struct verdict) all;
};

/* The hits that are undecided for one reason. */
struct open_case {
	enum obstacle obstacle;
	struct place *const *leads; /* a decision's; NULL for hits with no path */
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
	u64 on_rare_paths; /* which had to make room for others */
	VECTOR(struct tally *) tallies;

	/* For an error, after summary_finish(). */
	struct verdicts checks, differences;
	VECTOR(struct open_case) open_cases;
	u64 undecided;
	enum doubt { /* what a comparison with the successes makes of those */
		TOO_SHORT,
		NO_SUCCESS, /* to compare with */
		SAME_PATH,  /* as a success's, from the entry on */
	} doubt;
};

struct summary {
	const struct trace *trace;
	struct places *places;
	VECTOR(struct group *) groups;
	struct table groups_by_key, tallies_by_key;
};

struct summary *summary_new(const struct trace *trace, struct places *places);
void summary_add(struct summary *summary, const struct hit *hit);
/* Ranks the sites, their groups and their paths, and finds the deciding branches. */
void summary_finish(struct summary *summary);
void summary_free(struct summary *summary);

/* The number of groups from @first on that belong to the same site, and their hits. */
size_t summary_site_groups(const struct summary *summary, size_t first, u64 *hits);
/* Of one step, or with @step equal to the length of the whole path. 0 if unknown. */
u32 tally_median_cycles(const struct tally *tally, size_t step);
double tally_mispredict_rate(const struct tally *tally, size_t step);
/* Whether the path with this rank is common enough for the text and the graph. */
bool group_shows(const struct group *group, size_t rank);
/* Adds "EPERM", "0" or "1 to 12". */
void buf_group_result(struct buf *buf, const struct group *group);

/* Whether two paths have the same steps, from @first on. */
bool tally_equal(const struct tally *a, const struct tally *b, size_t first);

void summary_text(const struct summary *summary, struct output *output);
void summary_json(const struct summary *summary, struct output *output);
void summary_dot(const struct summary *summary, struct output *output);

#endif
