// SPDX-License-Identifier: GPL-2.0
#include "analysis/decide_compare.h"
#include "analysis/explain.h"
#include "analysis/summary.h"
#include "analysis/walk.h"

#define MAX_PATHS    1024
#define MAX_RESERVED 128 /* of those, for the commonest path of each error */
#define MAX_SAMPLES  51
#define MAX_SHOWN    10
#define RETURN_SHARE 10 /* a result shows the paths with a tenth of its hits */

static void free_stats(struct path_stats *stats)
{
	vector_for_each(step, &stats->path) {
		location_release(step->from);
		location_release(step->to);
	}
	location_release(stats->end);
	location_release(stats->end_line);
	location_release(stats->decision.check.at);
	for (size_t i = 0; i < MAX_LEADS; i++)
		location_release(stats->decision.leads[i]);
	location_release(stats->difference.at);
	free(stats->path.at);
	free(stats->cycles);
	free(stats);
}

void summary_free(struct summary *summary)
{
	vector_for_each_pointer(group, &summary->groups) {
		vector_for_each_pointer(stats, &group->paths)
			free_stats(stats);
		free(group->paths.at);
		free(group->checks.at);
		free(group->differences.at);
		free(group->unproved.at);
		free(group);
	}
	free(summary->groups.at);
	table_drop(&summary->groups_by_key);
	table_drop(&summary->paths_by_key);
}

/* Ties go by the offsets in the paths, so that the order is the same at every boot. */
static int by_count(const void *a, const void *b)
{
	const struct path_stats *x = *(struct path_stats *const *)a,
				*y = *(struct path_stats *const *)b;
	int order = x->count != y->count ? COMPARE(y->count, x->count) :
					   COMPARE(x->path.len, y->path.len);

	for (size_t i = x->path.len; !order && i--;)
		order = COMPARE(x->path.at[i].from->addr, y->path.at[i].from->addr);
	return order ? order : COMPARE(x->key, y->key);
}

static bool is_same_stats(const void *a, const void *b)
{
	const struct path_stats *x = a, *y = b;

	return x->group == y->group && path_equal(&x->path, &y->path, 0);
}

/* A path's claim to stay in the summary. */
struct claim {
	struct group *group;
	struct path_stats *stats;
	size_t rank; /* in its group */
	bool is_reserved;
};

static int by_claim(const void *a, const void *b)
{
	const struct claim *x = a, *y = b;

	if (x->is_reserved != y->is_reserved)
		return COMPARE(y->is_reserved, x->is_reserved);
	if (x->stats->count != y->stats->count)
		return COMPARE(y->stats->count, x->stats->count);
	return x->rank != y->rank ? COMPARE(x->rank, y->rank) : by_count(&x->stats, &y->stats);
}

/* Drops the rarer half of the paths; but a busy result is not to crowd out a rare error. */
static void make_room(struct summary *summary)
{
	AUTO_FREE VECTOR(struct claim) claims = { 0 };
	size_t reserved = 0;

	vector_for_each_pointer(group, &summary->groups) {
		vector_sort(&group->paths, by_count);
		for (size_t j = 0; j < group->paths.len; j++)
			*vector_add(&claims) =
				(struct claim){ group, group->paths.at[j], j,
						!j && group->error && reserved++ < MAX_RESERVED };
		group->paths.len = 0;
	}
	vector_sort(&claims, by_claim);
	table_drop(&summary->paths_by_key);
	for (size_t i = 0; i < claims.len; i++) {
		struct claim *claim = &claims.at[i];

		if (i < claims.len / 2) {
			*vector_add(&claim->group->paths) = claim->stats;
			table_add(&summary->paths_by_key, claim->stats->key, claim->stats);
		} else {
			claim->group->on_rare_paths += claim->stats->count;
			free_stats(claim->stats);
		}
	}
}

static struct group *get_group(struct summary *summary, const struct hit *hit, u64 *key)
{
	struct result result = hit_result(hit);
	struct group *group;

	*key = (u64)hit->head.site << 32 | result.error << 1 | (result.value != 0);
	group = table_get(&summary->groups_by_key, *key);
	if (!group) {
		group = xzalloc(sizeof(*group));
		*group = (struct group){ hit->site, result.error, result.has_value, result.value,
					 result.value };
		*vector_add(&summary->groups) = group;
		table_put(&summary->groups_by_key, *key, group);
	}
	group->lowest = MIN(group->lowest, result.value);
	group->highest = MAX(group->highest, result.value);
	return group;
}

static bool in_one_function(const struct summary *summary, const struct location *a,
			    const struct location *b)
{
	return (a->function && a->function == b->function) ||
	       ((a->role == ROLE_COLD || b->role == ROLE_COLD) &&
		kernel_same_function(summary->locs->kernel, a->addr, b->addr));
}

/* The end of the run after a step, if every branch before it was one that fell through. */
static u64 falls_until(struct summary *summary, const struct path *path, size_t i)
{
	const struct step *step = &path->at[i];
	bool is_last = i + 1 == path->len;
	u64 start = step->to->addr, end = is_last ? path->end : step[1].from->addr;
	struct run run = { start, is_last ? 0 : end, is_last ? 0 : step[1].to->addr };
	AUTO_FREE struct walk walk = { 0 };

	if ((summary->trace->branch_filter & BRANCH_ANY) && start <= end &&
	    (is_last ? kernel_same_function(summary->locs->kernel, start, end) :
		       in_one_function(summary, step->to, step[1].from)))
		return end;
	if (!walk_run(&walk, summary->locs->kernel, summary->trace->branch_filter, run) ||
	    !walk.len)
		end = 0;
	else if (is_last)
		end = vector_last(&walk).insn->addr;
	return end;
}

/* The step that an instruction is, or else the one that follows it: the last such. */
static size_t step_at(const struct path *path, u64 addr)
{
	size_t i = path->len;

	while (i && !(path->at[i - 1].to->addr <= addr &&
		      addr <= (i < path->len ? path->at[i].from->addr :
					       path->at[i - 1].to->addr + MAX_CROSSING_RUN)))
		i--;
	return i;
}

static struct decision decision_of(struct locations *locs, const struct explanation *explanation,
				   const struct path *path)
{
	const struct test *test = explanation->tests.at;
	struct decision decision = { { UNDECIDED }, explanation->obstacle };
	struct choice *check = &decision.check;

	if (!explanation->tests.len) {
		decision.leads[0] =
			explanation->lead ? locations_get(locs, explanation->lead) : NULL;
		return decision;
	}
	*check = (struct choice){ test->outcome, locations_get(locs, test->addr), NULL,
				  step_at(path, test->addr) };
	for (size_t i = 0; test->outcome == TAKEN && i < path->len; i++)
		if (path->at[i].from->addr == test->addr)
			*check = (struct choice){ TAKEN, check->at, path->at[i].to, i };
	if (check->outcome == TAKEN && !check->to) /* --depth has cut it off */
		return (struct decision){ { UNDECIDED }, BEFORE_HISTORY };
	return decision;
}

/* This is the one time that a path is analysed, however many hits take it. */
static void add_decision(struct summary *summary, struct path_stats *stats, const struct hit *hit)
{
	const struct group *group = stats->group;
	struct decision *decision = &stats->decision;

	*decision = hit->explanation ? decision_of(summary->locs, hit->explanation, &stats->path) :
				       decide(summary->locs, summary->trace, group->site,
					      group->error, &stats->path);
	if (decision->check.at)
		location_hold(decision->check.at);
	for (size_t i = 0, kept = 0; i < MAX_LEADS; i++) {
		struct location *lead = decision->leads[i];

		decision->leads[i] = NULL;
		if (lead && lead->function) /* an old recording may not name it */
			decision->leads[kept++] = location_hold(lead);
	}
	stats->leads_elsewhere = decision->leads[0] &&
				 !kernel_same_function(summary->locs->kernel,
						       decision->leads[0]->addr, group->site->addr);
}

/* Copies @draft and its steps into the summary, with no hit counted yet. */
static struct path_stats *add_stats(struct summary *summary, struct group *group,
				    const struct path_stats *draft, const struct hit *hit)
{
	struct path_stats *stats = xmemdup(draft, sizeof(*draft));

	if (summary->paths_by_key.len == MAX_PATHS)
		make_room(summary);
	stats->path = (struct path){ .end = draft->path.end, .is_whole = draft->path.is_whole };
	vector_for_each(seen, &draft->path) {
		struct step *step = vector_add(&stats->path);

		*step = (struct step){ location_hold(seen->from), location_hold(seen->to),
				       seen->flow, .is_skipped = seen->is_skipped };
		if (group->site->at != AT_RETURN)
			continue;
		step->is_local = in_one_function(summary, step->from, step->to);
		step->falls_until = falls_until(summary, &draft->path, seen - draft->path.at);
	}
	if (!site_is_code(group->site)) {
		stats->end = location_hold(locations_in_hit(summary->locs, hit, hit->head.ip));
		stats->end_line = location_hold(locations_end_line(summary->locs, hit));
	}
	if (group->error)
		add_decision(summary, stats, hit);
	*vector_add(&group->paths) = stats;
	table_add(&summary->paths_by_key, stats->key, stats);
	return stats;
}

/* Reservoir sampling, with a hash for its random numbers so that a recording reads the same. */
static void count_hit(struct path_stats *stats, const struct path *path)
{
	u64 row = stats->count++;

	for (size_t i = 0; i < path->len; i++)
		stats->path.at[i].mispredicted += path->at[i].mispredicted;
	if (row < MAX_SAMPLES)
		stats->cycles =
			xrealloc(stats->cycles, ++stats->nr_samples * path->len * sizeof(u32));
	else
		row = hash_mix(hash_mix(0, row), 0) % stats->count;
	for (size_t i = 0; row < MAX_SAMPLES && i < path->len; i++)
		stats->cycles[row * path->len + i] = path->at[i].cycles;
}

static void summary_add(struct summary *summary, const struct hit *hit)
{
	AUTO_FREE struct path path = path_of(hit, summary->locs);
	struct path_stats *stats, draft;
	u64 key;
	struct group *group = get_group(summary, hit, &key);

	group->count++;
	if (!path.len && !hit->explanation && site_is_code(hit->site)) {
		group->without_history++;
		return;
	}
	path_cut_at_entry(&path, hit);
	draft = (struct path_stats){ hash_mix(path_hash(&path), key), group, path };
	stats = table_find(&summary->paths_by_key, draft.key, is_same_stats, &draft);
	count_hit(stats ? stats : add_stats(summary, group, &draft, hit), &path);
}

static int by_site_and_count(const void *a, const void *b)
{
	const struct group *x = *(struct group *const *)a, *y = *(struct group *const *)b;

	if (x->site->shown != y->site->shown)
		return COMPARE(y->site->shown, x->site->shown);
	if (x->site != y->site)
		return COMPARE(x->site, y->site);
	return x->count != y->count ? COMPARE(y->count, x->count) : COMPARE(y->lowest, x->lowest);
}

static int by_choice_count(const void *a, const void *b)
{
	const struct choice_count *x = a, *y = b;

	return x->count != y->count ? COMPARE(y->count, x->count) : by_count(&x->stats, &y->stats);
}

static bool is_same_choice(const struct choice *a, const struct choice *b)
{
	return a->outcome == b->outcome && a->at->addr == b->at->addr &&
	       (a->outcome != TAKEN || a->to->addr == b->to->addr);
}

static void count_choice(struct choice_counts *counts, const struct path_stats *stats,
			 const struct choice *choice)
{
	size_t i = 0;

	if (!choice->outcome)
		return;
	while (i < counts->len && !is_same_choice(counts->at[i].choice, choice))
		i++;
	if (i == counts->len)
		*vector_add(counts) = (struct choice_count){ stats, choice };
	counts->at[i].count += stats->count;
}

static u64 lead_function(const struct unproved *open)
{
	return open->leads_elsewhere ? open->leads[0]->function : 0;
}

static void count_unproved(struct group *group, struct unproved open)
{
	group->undecided += open.count;
	vector_for_each(known, &group->unproved) {
		if (known->obstacle == open.obstacle &&
		    lead_function(known) == lead_function(&open)) {
			known->count += open.count;
			return;
		}
	}
	if (open.count)
		*vector_add(&group->unproved) = open;
}

static int by_unproved_count(const void *a, const void *b)
{
	const struct unproved *x = a, *y = b;

	if (x->count != y->count)
		return COMPARE(y->count, x->count);
	return x->obstacle != y->obstacle ? COMPARE(x->obstacle, y->obstacle) :
					    COMPARE(lead_function(x), lead_function(y));
}

static void count_choices(struct group *group)
{
	vector_for_each_pointer(stats, &group->paths) {
		const struct decision *decision = &stats->decision;

		count_choice(&group->checks, stats, &decision->check);
		count_choice(&group->differences, stats, &stats->difference);
		if (!decision->check.outcome)
			count_unproved(group,
				       (struct unproved){ decision->obstacle, decision->leads,
							  stats->leads_elsewhere, stats->count });
	}
	count_unproved(group, (struct unproved){ NO_HISTORY, .count = group->without_history });
	count_unproved(group, (struct unproved){ RARE_PATH, .count = group->on_rare_paths });
	vector_sort(&group->checks, by_choice_count);
	vector_sort(&group->differences, by_choice_count);
	vector_sort(&group->unproved, by_unproved_count);
}

size_t summary_site_groups(const struct summary *summary, size_t first)
{
	struct group *const *groups = summary->groups.at;
	size_t end = first;

	while (end < summary->groups.len && groups[end]->site == groups[first]->site)
		end++;
	return end - first;
}

static void forget_ranking(struct group *group)
{
	group->checks.len = group->differences.len = group->unproved.len = group->undecided = 0;
	vector_for_each_pointer(stats, &group->paths) {
		location_release(stats->difference.at);
		stats->difference = (struct choice){ UNDECIDED };
	}
}

static void summary_rank(void *sink)
{
	struct summary *summary = sink;

	vector_for_each_pointer(group, &summary->groups)
		forget_ranking(group);
	vector_sort(&summary->groups, by_site_and_count);
	vector_for_each_pointer(group, &summary->groups)
		vector_sort(&group->paths, by_count);
	for (size_t i = 0, count; i < summary->groups.len; i += count) {
		count = summary_site_groups(summary, i);
		compare_with_successes(summary->groups.at + i, count);
	}
	vector_for_each_pointer(group, &summary->groups)
		if (group->error)
			count_choices(group);
}

static void summary_event(void *summary, const struct event *event)
{
	if (event->type == EVENT_HIT)
		summary_add(summary, event->hit);
	else if (event->type == EVENT_REPORT)
		summary_rank(summary);
}

const struct sink_ops summary_ops = { NULL, summary_event, summary_rank };

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

u32 stats_median_cycles(const struct path_stats *stats, size_t step)
{
	u32 values[MAX_SAMPLES] = { 0 };

	for (size_t row = 0; row < stats->nr_samples; row++)
		/* The oldest entry's cycles were spent before the path began. */
		for (size_t i = step == stats->path.len ? 1 : step;
		     i <= step && i < stats->path.len; i++)
			values[row] += stats->cycles[row * stats->path.len + i];
	sort(values, stats->nr_samples, sizeof(*values), by_value);
	return values[(stats->nr_samples - 1) / 2];
}

double stats_mispredict_rate(const struct path_stats *stats, size_t step)
{
	u64 sum = 0;

	if (step < stats->path.len)
		return (double)stats->path.at[step].mispredicted / (double)stats->count;
	vector_for_each(it, &stats->path)
		sum += it->mispredicted;
	return (double)sum / (double)(stats->count * MAX(stats->path.len, 1));
}

bool group_shows(const struct group *group, size_t rank)
{
	const struct path_stats *stats = group->paths.at[rank];

	vector_for_each(it, &group->checks)
		if (it->stats == stats)
			return true;
	if (rank && group->site->at == AT_RETURN && stats->count * RETURN_SHARE < group->count)
		return false;
	return rank < MAX_SHOWN;
}
