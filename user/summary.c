// SPDX-License-Identifier: GPL-2.0
#include "names.h"
#include "run.h"
#include "summary.h"

#define MAX_TALLIES  1024
#define MAX_SAMPLES  51
#define MAX_SHOWN    10
#define RETURN_SHARE 10 /* a result shows the paths with a tenth of its hits */

struct summary *summary_new(const struct trace *trace, struct places *places)
{
	struct summary *summary = xzalloc(sizeof(*summary));

	summary->trace = trace;
	summary->places = places;
	return summary;
}

static void free_tally(struct tally *tally)
{
	for (size_t i = 0; i < tally->len; i++) {
		place_release(tally->steps[i].step.from);
		place_release(tally->steps[i].step.to);
	}
	place_release(tally->decision.at);
	free(tally->steps);
	free(tally->cycles);
	free(tally);
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	for (size_t i = 0; i < summary->groups.len; i++) {
		struct group *group = summary->groups.at[i];

		for (size_t j = 0; j < group->tallies.len; j++)
			free_tally(group->tallies.at[j]);
		free(group->tallies.at);
		free(group->verdicts.at);
		free(group);
	}
	free(summary->groups.at);
	table_clear(&summary->groups_by_key, NULL);
	table_clear(&summary->tallies_by_key, NULL);
	free(summary);
}

/* Ties go by the offsets in the paths, so that the order is the same at every boot. */
static int by_count(const void *a, const void *b)
{
	const struct tally *x = *(struct tally *const *)a, *y = *(struct tally *const *)b;
	int order = x->count != y->count ? COMPARE(y->count, x->count) : COMPARE(x->len, y->len);

	for (size_t i = x->len; !order && i--;)
		order = COMPARE(x->steps[i].step.from->addr, y->steps[i].step.from->addr);
	return order ? order : COMPARE(x->key, y->key);
}

/* Halves the groups with the most paths, so that a busy result can't crowd out a rare one. */
static void make_room(struct summary *summary)
{
	size_t most = 0;

	for (size_t i = 0; i < summary->groups.len; i++)
		most = MAX(most, summary->groups.at[i]->tallies.len);
	table_clear(&summary->tallies_by_key, NULL);
	for (size_t i = 0; i < summary->groups.len; i++) {
		struct group *group = summary->groups.at[i];

		vector_sort(&group->tallies, by_count);
		while (group->tallies.len > most / 2) {
			struct tally *rare = group->tallies.at[--group->tallies.len];

			group->on_rare_paths += rare->count;
			free_tally(rare);
		}
		for (size_t j = 0; j < group->tallies.len; j++)
			table_put(&summary->tallies_by_key, group->tallies.at[j]->key,
				  group->tallies.at[j]);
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

/* The end of the run after a step, if every branch before it was one that fell through. */
static u64 falls_until(struct summary *summary, const struct path *path, size_t i)
{
	const struct step *step = &path->steps[i];
	bool is_last = i + 1 == path->len;
	u64 start = step->to->addr, end = is_last ? path->end : step[1].from->addr;
	const struct run *run;

	if ((summary->trace->branch & BRANCH_ANY) && start <= end &&
	    kernel_same_function(summary->places->kernel, start, end))
		return end;
	if (!(summary->trace->branch & (BRANCH_ANY | BRANCH_COND)))
		return 0;
	run = run_between(summary->places, start, is_last ? 0 : end,
			  is_last ? 0 : step[1].to->addr);
	if (!run || !run->len)
		return 0;
	return is_last ? run->insns[run->len - 1].addr : end;
}

static struct tally *new_tally(struct summary *summary, const struct path *path,
			       const struct hit *hit)
{
	struct tally *tally = xzalloc(sizeof(*tally));

	tally->len = path->len;
	tally->steps = xzalloc(path->len * sizeof(*tally->steps));
	for (size_t i = 0; i < path->len; i++) {
		const struct step *step = &path->steps[i];

		tally->steps[i].step = *step;
		place_hold(step->from);
		place_hold(step->to);
		if (hit->site->at != AT_RETURN)
			continue;
		tally->steps[i].is_local = kernel_same_function(summary->places->kernel,
								step->from->addr, step->to->addr);
		tally->steps[i].falls_until = falls_until(summary, path, i);
	}
	if (hit_result(hit).error)
		tally->decision = decide_by_value(path, hit, summary->trace, summary->places);
	if (tally->decision.at)
		place_hold(tally->decision.at);
	return tally;
}

/* Reservoir sampling, with a hash for its random numbers so that a recording reads the same. */
static void count_hit(struct tally *tally, const struct path *path)
{
	u64 row = tally->count++;

	for (size_t i = 0; i < path->len; i++)
		tally->steps[i].mispredicted += path->steps[i].mispredicted;
	if (row < MAX_SAMPLES)
		tally->cycles =
			xrealloc(tally->cycles, ++tally->nr_samples * path->len * sizeof(u32));
	else
		row = hash_mix(hash_mix(0, row), 0) % tally->count;
	for (size_t i = 0; row < MAX_SAMPLES && i < path->len; i++)
		tally->cycles[row * path->len + i] = path->steps[i].cycles;
}

void summary_add(struct summary *summary, const struct hit *hit)
{
	struct tally *tally;
	struct group *group;
	struct path path;
	bool is_whole;
	u64 key;

	group = get_group(summary, hit, &key);
	group->count++;
	path_fold(&path, hit, summary->trace, summary->places);
	if (!path.len) {
		group->without_history++;
		return;
	}
	is_whole = path_cut_at_entry(&path, hit);
	key = hash_mix(path_hash(&path), key);
	tally = table_get(&summary->tallies_by_key, key);
	if (tally && tally->len != path.len) { /* the hashes collide */
		group->on_rare_paths++;
		return;
	}
	if (!tally) {
		if (summary->tallies_by_key.len == MAX_TALLIES)
			make_room(summary);
		tally = new_tally(summary, &path, hit);
		tally->key = key;
		tally->is_whole = is_whole;
		*vector_add(&group->tallies) = tally;
		table_put(&summary->tallies_by_key, key, tally);
	}
	count_hit(tally, &path);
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

static int by_verdict_count(const void *a, const void *b)
{
	const struct verdict *x = a, *y = b;

	return x->count != y->count ? COMPARE(y->count, x->count) : by_count(&x->tally, &y->tally);
}

static bool is_same_decision(const struct decision *a, const struct decision *b)
{
	return a->outcome == b->outcome && a->at->addr == b->at->addr &&
	       (a->outcome != TAKEN || a->to->addr == b->to->addr);
}

static void gather_verdicts(struct group *group)
{
	group->undecided = group->count;
	for (size_t i = 0; i < group->tallies.len; i++) {
		const struct tally *tally = group->tallies.at[i];
		size_t j = 0;

		if (!tally->decision.outcome)
			continue;
		while (j < group->verdicts.len &&
		       !is_same_decision(&group->verdicts.at[j].tally->decision, &tally->decision))
			j++;
		if (j == group->verdicts.len)
			vector_add(&group->verdicts)->tally = tally;
		group->verdicts.at[j].count += tally->count;
		group->undecided -= tally->count;
	}
	vector_sort(&group->verdicts, by_verdict_count);
}

size_t summary_site_groups(const struct summary *summary, size_t first, u64 *hits)
{
	struct group *const *groups = summary->groups.at;
	size_t end = first;

	for (*hits = 0; end < summary->groups.len && groups[end]->site == groups[first]->site;
	     end++)
		*hits += groups[end]->count;
	return end - first;
}

void summary_finish(struct summary *summary)
{
	u64 hits;

	vector_sort(&summary->groups, by_site_and_count);
	for (size_t i = 0; i < summary->groups.len; i++)
		vector_sort(&summary->groups.at[i]->tallies, by_count);
	for (size_t i = 0, count; i < summary->groups.len; i += count) {
		count = summary_site_groups(summary, i, &hits);
		decide_by_comparison(summary->groups.at + i, count);
	}
	for (size_t i = 0; i < summary->groups.len; i++)
		if (summary->groups.at[i]->error)
			gather_verdicts(summary->groups.at[i]);
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

u32 tally_median_cycles(const struct tally *tally, size_t step)
{
	u32 values[MAX_SAMPLES] = { 0 };

	for (size_t row = 0; row < tally->nr_samples; row++)
		/* The oldest entry's cycles were spent before the path began. */
		for (size_t i = step == tally->len ? 1 : step; i <= step && i < tally->len; i++)
			values[row] += tally->cycles[row * tally->len + i];
	sort(values, tally->nr_samples, sizeof(*values), by_value);
	return values[(tally->nr_samples - 1) / 2];
}

double tally_mispredict_rate(const struct tally *tally, size_t step)
{
	u64 sum = 0;

	if (step < tally->len)
		return (double)tally->steps[step].mispredicted / (double)tally->count;
	for (size_t i = 0; i < tally->len; i++)
		sum += tally->steps[i].mispredicted;
	return (double)sum / (double)(tally->count * tally->len);
}

bool group_shows(const struct group *group, size_t rank)
{
	const struct tally *tally = group->tallies.at[rank];

	for (size_t i = 0; i < group->verdicts.len; i++)
		if (group->verdicts.at[i].tally == tally)
			return true;
	if (rank && group->site->at == AT_RETURN && tally->count * RETURN_SHARE < group->count)
		return false;
	return rank < MAX_SHOWN;
}

void buf_group_result(struct buf *buf, const struct group *group)
{
	if (group->error) {
		text_error(buf, group->error);
	} else if (!group->has_value) {
		buf_str(buf, "void");
	} else {
		text_value(buf, group->lowest);
		if (group->highest != group->lowest) {
			buf_str(buf, " to ");
			text_value(buf, group->highest);
		}
	}
}
