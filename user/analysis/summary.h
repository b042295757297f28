/* SPDX-License-Identifier: GPL-2.0 */
/* The hits, grouped by site, result and path, in bounded memory. */
#ifndef LBRCAP_ANALYSIS_SUMMARY_H
#define LBRCAP_ANALYSIS_SUMMARY_H

#include "analysis/group.h"
#include "model/event.h"

/* It starts with these two, and zeros. */
struct summary {
	const struct trace *trace;
	struct locations *locs;
	VECTOR(struct group *) groups;
	struct table groups_by_key, paths_by_key;
};

/* A sink that takes the hits. For a report and at its end it ranks all, and compares failures with
 * successes. */
extern const struct sink_ops summary_ops;
void summary_free(struct summary *summary);

/* The number of groups from @first on that belong to the same site. */
size_t summary_site_groups(const struct summary *summary, size_t first);
/* Of one step, or with @step equal to the length of the whole path. 0 if unknown. */
u32 stats_median_cycles(const struct path_stats *stats, size_t step);
double stats_mispredict_rate(const struct path_stats *stats, size_t step);
/* Whether the path with this rank is common enough for the text and the graph. */
bool group_shows(const struct group *group, size_t rank);

#endif
