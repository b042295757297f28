// SPDX-License-Identifier: GPL-2.0
/*
 * Where the failing paths leave the successful ones: the last branch that most of an error's
 * hits went through one way, and the successes only in another. That may well be in the cleanup
 * after the error, so it is a difference and never a reason.
 */
#include "analysis/decide_compare.h"

/* A branch that some path has taken. The others may have fallen through it. */
struct fork {
	struct place *at;
	bool is_conditional, is_indirect;
	bool success_took, success_fell;
};

struct comparison {
	VECTOR(struct fork) forks; /* by address */
	struct table success_steps;
	VECTOR(const struct tally *) successes;
	bool has_success; /* even if it has no history */
};

struct departures {
	VECTOR(struct choice) all; /* in the path's order */
};

static u64 step_key(const struct place *from, const struct place *to)
{
	return hash_mix(hash_mix(0, from->addr), to ? to->addr : 0);
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct fork *)a)->at->addr, ((const struct fork *)b)->at->addr);
}

/* The first fork at or after @addr, which may be the end of them. */
static struct fork *fork_from(const struct comparison *comparison, u64 addr)
{
	size_t low = 0, high = comparison->forks.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (comparison->forks.at[middle].at->addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return comparison->forks.at + low;
}

static void add_forks(struct comparison *comparison, const struct tally *tally, struct table *seen)
{
	for (size_t i = 0; i < tally->len; i++)
		if (table_mark(seen, tally->steps[i].step.from->addr))
			vector_add(&comparison->forks)->at = tally->steps[i].step.from;
}

static void note_path(struct comparison *comparison, const struct tally *tally, bool is_success)
{
	for (size_t i = 0; i < tally->len; i++) {
		const struct tally_step *it = &tally->steps[i];
		struct fork *fork = fork_from(comparison, it->step.from->addr);
		enum flow flow = it->step.flow;

		/* Without the code, only an interrupt's leaving the function gives it away. */
		fork->is_conditional |= flow == FLOW_COND || (flow == FLOW_NEXT && it->is_local);
		fork->is_indirect |= flow == FLOW_CALL || flow == FLOW_JUMP;
		if (!is_success)
			continue;
		fork->success_took = true;
		table_mark(&comparison->success_steps, step_key(it->step.from, it->step.to));
		for (fork = fork_from(comparison, it->step.to->addr);
		     fork < fork_from(comparison, it->falls_until); fork++)
			fork->success_fell = true;
	}
}

static void find_departures(const struct comparison *comparison, const struct tally *tally,
			    struct departures *departures)
{
	departures->all.len = 0;
	for (size_t i = 0; i < tally->len; i++) {
		const struct step *step = &tally->steps[i].step;
		const struct fork *fork = fork_from(comparison, step->from->addr);

		if (i >= tally->is_whole && !step->from->pid && /* the caller is no part of it */
		    (fork->is_conditional ? fork->success_fell && !fork->success_took :
					    fork->is_indirect && fork->success_took) &&
		    !table_get(&comparison->success_steps, step_key(step->from, step->to)))
			*vector_add(&departures->all) =
				(struct choice){ TAKEN, step->from, step->to, i };
		for (fork = fork_from(comparison, step->to->addr);
		     fork < fork_from(comparison, tally->steps[i].falls_until); fork++)
			if (!fork->at->pid && fork->is_conditional && fork->success_took &&
			    !fork->success_fell)
				*vector_add(&departures->all) =
					(struct choice){ NOT_TAKEN, fork->at, NULL, i + 1 };
	}
}

/* How many of the group's hits share a departure. */
struct support {
	u64 hits;
	const struct tally *last; /* counted, since a loop may repeat a departure */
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
	struct departures departures = { { 0 } };
	struct table supports = { 0 };
	u64 open = 0;

	for (size_t i = 0; i < group->tallies.len; i++) {
		const struct tally *tally = group->tallies.at[i];

		if (tally->decision.check.outcome)
			continue;
		open += tally->count;
		find_departures(comparison, tally, &departures);
		for (size_t j = 0; j < departures.all.len; j++) {
			struct support *support = support_of(&supports, &departures.all.at[j]);

			support->hits += support->last == tally ? 0 : tally->count;
			support->last = tally;
		}
	}
	for (size_t i = 0; i < group->tallies.len; i++) {
		struct tally *tally = group->tallies.at[i];
		u64 best = (open + 1) / 2;

		if (tally->decision.check.outcome)
			continue;
		find_departures(comparison, tally, &departures);
		for (size_t j = 0; j < departures.all.len; j++) {
			u64 hits = support_of(&supports, &departures.all.at[j])->hits;

			if (hits >= best) {
				best = hits;
				tally->difference = departures.all.at[j];
			}
		}
		if (tally->difference.at)
			place_hold(tally->difference.at);
	}
	table_clear(&supports, free);
	free(departures.all.at);
}

/* Step for step from the entry on. That each step is some success's wouldn't show it: "a && b". */
static bool is_also_a_success(const struct comparison *comparison, const struct tally *tally)
{
	for (size_t i = 0; tally->is_whole && i < comparison->successes.len; i++) {
		const struct tally *success = comparison->successes.at[i];

		if (success->is_whole && tally_equal(success, tally, 1))
			return true;
	}
	return false;
}

static enum doubt doubt_about(const struct comparison *comparison, const struct group *group)
{
	if (!comparison->has_success)
		return NO_SUCCESS;
	if (group->without_history || group->on_rare_paths)
		return TOO_SHORT;
	for (size_t i = 0; i < group->tallies.len; i++) {
		const struct tally *tally = group->tallies.at[i];

		if (!tally->decision.check.outcome && !is_also_a_success(comparison, tally))
			return TOO_SHORT;
	}
	return SAME_PATH;
}

static void learn_paths(struct comparison *comparison, struct group **groups, size_t nr_groups)
{
	struct table seen = { 0 };

	for (size_t i = 0; i < nr_groups; i++)
		for (size_t j = 0; j < groups[i]->tallies.len; j++)
			add_forks(comparison, groups[i]->tallies.at[j], &seen);
	vector_sort(&comparison->forks, by_address);
	for (size_t i = 0; i < nr_groups; i++)
		for (size_t j = 0; j < groups[i]->tallies.len; j++)
			note_path(comparison, groups[i]->tallies.at[j], !groups[i]->error);
	table_clear(&seen, NULL);
}

void compare_with_successes(struct group **groups, size_t nr_groups)
{
	struct comparison comparison = { { 0 } };
	bool has_error = false;

	for (size_t i = 0; i < nr_groups; i++) {
		has_error |= groups[i]->error != 0;
		comparison.has_success |= !groups[i]->error;
		for (size_t j = 0; !groups[i]->error && j < groups[i]->tallies.len; j++)
			*vector_add(&comparison.successes) = groups[i]->tallies.at[j];
	}
	if (has_error && comparison.successes.len)
		learn_paths(&comparison, groups, nr_groups);
	for (size_t i = 0; i < nr_groups; i++) {
		if (!groups[i]->error)
			continue;
		if (comparison.successes.len)
			compare_group(&comparison, groups[i]);
		groups[i]->doubt = doubt_about(&comparison, groups[i]);
	}
	table_clear(&comparison.success_steps, NULL);
	free(comparison.successes.at);
	free(comparison.forks.at);
}
