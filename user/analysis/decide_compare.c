// SPDX-License-Identifier: GPL-2.0
/*
 * Where the failing paths leave the successful ones: the last branch that most of an error's
 * hits went through one way, and the successes only in another. That may well be in the cleanup
 * after the error, so it is a difference and never a reason.
 */
#include "analysis/decide_compare.h"

/* A branch that some path has taken. The others may have fallen through it. */
struct fork {
	u64 addr;
	struct location *at;
	bool is_conditional, is_indirect;
	bool success_took, success_fell;
};

struct comparison {
	VECTOR(struct fork) forks; /* by address */
	struct table success_steps;
	VECTOR(const struct path_stats *) successes;
	bool has_success; /* even if it has no history */
};

NAMED_VECTOR(departures, struct choice); /* in the path's order */

static u64 step_key(const struct location *from, const struct location *to)
{
	return hash_mix(hash_mix(0, from->addr), to ? to->addr : 0);
}

/* The first fork at or after @addr, which may be the end of them. */
static struct fork *fork_from(const struct comparison *comparison, u64 addr)
{
	return comparison->forks.at + vector_count_below(&comparison->forks, addr);
}

static void add_forks(struct comparison *comparison, const struct path_stats *stats,
		      struct table *seen)
{
	vector_for_each(step, &stats->path)
		if (table_mark(seen, step->from->addr))
			*vector_add(&comparison->forks) =
				(struct fork){ step->from->addr, step->from };
}

static void note_path(struct comparison *comparison, const struct path_stats *stats,
		      bool is_success)
{
	vector_for_each(step, &stats->path) {
		struct fork *fork = fork_from(comparison, step->from->addr);
		enum flow flow = step->flow;

		/* Without the code, only an interrupt's leaving the function gives it away. */
		fork->is_conditional |= flow == FLOW_COND || (flow == FLOW_NEXT && step->is_local);
		fork->is_indirect |= flow == FLOW_CALL || flow == FLOW_JUMP;
		if (!is_success)
			continue;
		fork->success_took = true;
		table_mark(&comparison->success_steps, step_key(step->from, step->to));
		for (fork = fork_from(comparison, step->to->addr);
		     fork < fork_from(comparison, step->falls_until); fork++)
			fork->success_fell = true;
	}
}

static void find_departures(const struct comparison *comparison, const struct path_stats *stats,
			    struct departures *departures)
{
	departures->len = 0;
	for (size_t i = 0; i < stats->path.len; i++) {
		const struct step *step = &stats->path.at[i];
		const struct fork *fork = fork_from(comparison, step->from->addr);

		if (i >= stats->path.is_whole &&
		    !step->from->pid && /* the caller is no part of it */
		    (fork->is_conditional ? fork->success_fell && !fork->success_took :
					    fork->is_indirect && fork->success_took) &&
		    !table_get(&comparison->success_steps, step_key(step->from, step->to)))
			*vector_add(departures) = (struct choice){ TAKEN, step->from, step->to, i };
		for (fork = fork_from(comparison, step->to->addr);
		     fork < fork_from(comparison, step->falls_until); fork++)
			if (!fork->at->pid && fork->is_conditional && fork->success_took &&
			    !fork->success_fell)
				*vector_add(departures) =
					(struct choice){ NOT_TAKEN, fork->at, NULL, i + 1 };
	}
}

/* How many of the group's hits share a departure. */
struct support {
	u64 hits;
	const struct path_stats *last; /* counted, since a loop may repeat a departure */
};

static struct support *support_of(struct table *table, const struct choice *choice)
{
	u64 key = step_key(choice->at, choice->to);
	struct support *support = table_get(table, key);

	if (!support)
		table_put(table, key, support = xzalloc(sizeof(*support)));
	return support;
}

static void compare_group(const struct comparison *comparison, struct group *group)
{
	AUTO_FREE struct departures departures = { 0 };
	struct table supports = { 0 };
	u64 open = 0;

	vector_for_each_pointer(stats, &group->paths) {
		if (stats->decision.check.outcome)
			continue;
		open += stats->count;
		find_departures(comparison, stats, &departures);
		vector_for_each(it, &departures) {
			struct support *support = support_of(&supports, it);

			support->hits += support->last == stats ? 0 : stats->count;
			support->last = stats;
		}
	}
	vector_for_each_pointer(stats, &group->paths) {
		u64 best = (open + 1) / 2;

		if (stats->decision.check.outcome)
			continue;
		find_departures(comparison, stats, &departures);
		for (size_t j = 0; j < departures.len; j++) {
			u64 hits = support_of(&supports, &departures.at[j])->hits;

			if (hits >= best) {
				best = hits;
				stats->difference = departures.at[j];
			}
		}
		if (stats->difference.at)
			location_hold(stats->difference.at);
	}
	table_clear(&supports, free);
}

/* Step for step from the entry on. That each step is some success's wouldn't show it: "a && b". */
static bool is_also_a_success(const struct comparison *comparison, const struct path_stats *stats)
{
	for (size_t i = 0; stats->path.is_whole && i < comparison->successes.len; i++) {
		const struct path_stats *success = comparison->successes.at[i];

		if (success->path.is_whole && path_equal(&success->path, &stats->path, 1))
			return true;
	}
	return false;
}

static enum versus versus_successes(const struct comparison *comparison, const struct group *group)
{
	if (!comparison->has_success)
		return NO_SUCCESS;
	if (group->without_history || group->on_rare_paths)
		return TOO_SHORT;
	vector_for_each_pointer(stats, &group->paths) {
		if (!stats->decision.check.outcome && !is_also_a_success(comparison, stats))
			return TOO_SHORT;
	}
	return SAME_PATH;
}

static void learn_paths(struct comparison *comparison, struct group **groups, size_t nr_groups)
{
	AUTO_DROP struct table seen = { 0 };

	for (size_t i = 0; i < nr_groups; i++)
		vector_for_each_pointer(stats, &groups[i]->paths)
			add_forks(comparison, stats, &seen);
	vector_sort(&comparison->forks, by_key);
	for (size_t i = 0; i < nr_groups; i++)
		vector_for_each_pointer(stats, &groups[i]->paths)
			note_path(comparison, stats, !groups[i]->error);
}

void compare_with_successes(struct group **groups, size_t nr_groups)
{
	struct comparison comparison = { { 0 } };
	bool has_error = false;

	for (size_t i = 0; i < nr_groups; i++) {
		has_error |= groups[i]->error != 0;
		comparison.has_success |= !groups[i]->error;
		for (size_t j = 0; !groups[i]->error && j < groups[i]->paths.len; j++)
			*vector_add(&comparison.successes) = groups[i]->paths.at[j];
	}
	if (has_error && comparison.successes.len)
		learn_paths(&comparison, groups, nr_groups);
	for (size_t i = 0; i < nr_groups; i++) {
		if (!groups[i]->error)
			continue;
		if (comparison.successes.len)
			compare_group(&comparison, groups[i]);
		groups[i]->versus = versus_successes(&comparison, groups[i]);
	}
	table_drop(&comparison.success_steps);
	free(comparison.successes.at);
	free(comparison.forks.at);
}
