// SPDX-License-Identifier: GPL-2.0
#include "analysis/decide_compare.h"
#include "analysis/summary.h"
#include "analysis/walk.h"

#define MAX_TALLIES  1024
#define MAX_RESERVED 128 /* of those, for the commonest path of each error */
#define MAX_SAMPLES  51
#define MAX_SHOWN    10
#define RETURN_SHARE 10 /* a result shows the paths with a tenth of its hits */

static void free_tally(struct tally *tally)
{
	vector_for_each(step, &tally->path.steps) {
		place_release(step->from);
		place_release(step->to);
	}
	place_release(tally->decision.check.at);
	for (size_t i = 0; i < MAX_LEADS; i++)
		place_release(tally->decision.leads[i]);
	place_release(tally->difference.at);
	free(tally->path.steps.at);
	free(tally->cycles);
	free(tally);
}

void summary_free(struct summary *summary)
{
	for (size_t i = 0; i < summary->groups.len; i++) {
		struct group *group = summary->groups.at[i];

		for (size_t j = 0; j < group->tallies.len; j++)
			free_tally(group->tallies.at[j]);
		free(group->tallies.at);
		free(group->checks.at);
		free(group->differences.at);
		free(group->open_cases.at);
		free(group);
	}
	free(summary->groups.at);
	table_drop(&summary->groups_by_key);
	table_drop(&summary->tallies_by_key);
}

/* Ties go by the offsets in the paths, so that the order is the same at every boot. */
static int by_count(const void *a, const void *b)
{
	const struct tally *x = *(struct tally *const *)a, *y = *(struct tally *const *)b;
	int order = x->count != y->count ? COMPARE(y->count, x->count) :
					   COMPARE(x->path.steps.len, y->path.steps.len);

	for (size_t i = x->path.steps.len; !order && i--;)
		order = COMPARE(x->path.steps.at[i].from->addr, y->path.steps.at[i].from->addr);
	return order ? order : COMPARE(x->key, y->key);
}

static bool is_same_tally(const void *a, const void *b)
{
	const struct tally *x = a, *y = b;

	return x->group == y->group && path_equal(&x->path, &y->path, 0);
}

/* A path's claim to stay in the summary. */
struct claim {
	struct group *group;
	struct tally *tally;
	size_t rank; /* in its group */
	bool is_reserved;
};

static int by_claim(const void *a, const void *b)
{
	const struct claim *x = a, *y = b;

	if (x->is_reserved != y->is_reserved)
		return COMPARE(y->is_reserved, x->is_reserved);
	if (x->tally->count != y->tally->count)
		return COMPARE(y->tally->count, x->tally->count);
	return x->rank != y->rank ? COMPARE(x->rank, y->rank) : by_count(&x->tally, &y->tally);
}

/* Drops the rarer half of the paths; but a busy result is not to crowd out a rare error. */
static void make_room(struct summary *summary)
{
	AUTO_FREE VECTOR(struct claim) claims = { 0 };
	size_t reserved = 0;

	for (size_t i = 0; i < summary->groups.len; i++) {
		struct group *group = summary->groups.at[i];

		vector_sort(&group->tallies, by_count);
		for (size_t j = 0; j < group->tallies.len; j++)
			*vector_add(&claims) =
				(struct claim){ group, group->tallies.at[j], j,
						!j && group->error && reserved++ < MAX_RESERVED };
		group->tallies.len = 0;
	}
	vector_sort(&claims, by_claim);
	table_drop(&summary->tallies_by_key);
	for (size_t i = 0; i < claims.len; i++) {
		struct claim *claim = &claims.at[i];

		if (i < claims.len / 2) {
			*vector_add(&claim->group->tallies) = claim->tally;
			table_add(&summary->tallies_by_key, claim->tally->key, claim->tally);
		} else {
			claim->group->on_rare_paths += claim->tally->count;
			free_tally(claim->tally);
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

static bool in_one_function(const struct summary *summary, const struct place *a,
			    const struct place *b)
{
	return (a->function && a->function == b->function) ||
	       ((a->role == ROLE_COLD || b->role == ROLE_COLD) &&
		kernel_same_function(summary->places->kernel, a->addr, b->addr));
}

/* The end of the run after a step, if every branch before it was one that fell through. */
static u64 falls_until(struct summary *summary, const struct path *path, size_t i)
{
	const struct step *step = &path->steps.at[i];
	bool is_last = i + 1 == path->steps.len;
	u64 start = step->to->addr, end = is_last ? path->end : step[1].from->addr;
	struct leg leg = { start, is_last ? 0 : end, is_last ? 0 : step[1].to->addr };
	AUTO_FREE struct trail trail = { 0 };

	if ((summary->trace->branch & BRANCH_ANY) && start <= end &&
	    (is_last ? kernel_same_function(summary->places->kernel, start, end) :
		       in_one_function(summary, step->to, step[1].from)))
		return end;
	if (!walk_leg(&trail, summary->places->kernel, summary->trace->branch, leg) || !trail.len)
		end = 0;
	else if (is_last)
		end = vector_last(&trail).insn->addr;
	return end;
}

/* This is the one time that a path is analysed, however many hits take it. */
static void add_decision(struct summary *summary, struct tally *tally)
{
	const struct group *group = tally->group;
	struct decision *decision = &tally->decision;

	*decision =
		decide(summary->places, summary->trace, group->site, group->error, &tally->path);
	if (decision->check.at)
		place_hold(decision->check.at);
	for (size_t i = 0, kept = 0; i < MAX_LEADS; i++) {
		struct place *lead = decision->leads[i];

		decision->leads[i] = NULL;
		if (lead && lead->function) /* an old recording may not name it */
			decision->leads[kept++] = place_hold(lead);
	}
	tally->leads_elsewhere = decision->leads[0] &&
				 !kernel_same_function(summary->places->kernel,
						       decision->leads[0]->addr, group->site->addr);
}

/* Copies @draft and its steps into the summary, with no hit counted yet. */
static struct tally *add_tally(struct summary *summary, struct group *group,
			       const struct tally *draft)
{
	struct tally *tally = xmemdup(draft, sizeof(*draft));

	if (summary->tallies_by_key.len == MAX_TALLIES)
		make_room(summary);
	memset(&tally->path.steps, 0, sizeof(tally->path.steps));
	vector_for_each(seen, &draft->path.steps) {
		struct step *step = vector_add(&tally->path.steps);

		*step = (struct step){ place_hold(seen->from), place_hold(seen->to), seen->flow };
		if (group->site->at != AT_RETURN)
			continue;
		step->is_local = in_one_function(summary, step->from, step->to);
		step->falls_until = falls_until(summary, &draft->path, seen - draft->path.steps.at);
	}
	if (group->error)
		add_decision(summary, tally);
	*vector_add(&group->tallies) = tally;
	table_add(&summary->tallies_by_key, tally->key, tally);
	return tally;
}

/* Reservoir sampling, with a hash for its random numbers so that a recording reads the same. */
static void count_hit(struct tally *tally, const struct path *path)
{
	u64 row = tally->count++;

	for (size_t i = 0; i < path->steps.len; i++)
		tally->path.steps.at[i].mispredicted += path->steps.at[i].mispredicted;
	if (row < MAX_SAMPLES)
		tally->cycles = xrealloc(tally->cycles,
					 ++tally->nr_samples * path->steps.len * sizeof(u32));
	else
		row = hash_mix(hash_mix(0, row), 0) % tally->count;
	for (size_t i = 0; row < MAX_SAMPLES && i < path->steps.len; i++)
		tally->cycles[row * path->steps.len + i] = path->steps.at[i].cycles;
}

static void summary_add(struct summary *summary, const struct hit *hit)
{
	AUTO_FREE struct path path = path_of(hit, summary->places);
	struct tally *tally, draft;
	u64 key;
	struct group *group = get_group(summary, hit, &key);

	group->count++;
	if (!path.steps.len) {
		group->without_history++;
		return;
	}
	path_cut_at_entry(&path, hit);
	draft = (struct tally){ hash_mix(path_hash(&path), key), group, path };
	tally = table_find(&summary->tallies_by_key, draft.key, is_same_tally, &draft);
	count_hit(tally ? tally : add_tally(summary, group, &draft), &path);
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

static bool is_same_choice(const struct choice *a, const struct choice *b)
{
	return a->outcome == b->outcome && a->at->addr == b->at->addr &&
	       (a->outcome != TAKEN || a->to->addr == b->to->addr);
}

static void count_choice(struct verdicts *verdicts, const struct tally *tally,
			 const struct choice *choice)
{
	size_t i = 0;

	if (!choice->outcome)
		return;
	while (i < verdicts->len && !is_same_choice(verdicts->at[i].choice, choice))
		i++;
	if (i == verdicts->len)
		*vector_add(verdicts) = (struct verdict){ tally, choice };
	verdicts->at[i].count += tally->count;
}

static u64 lead_function(const struct open_case *open)
{
	return open->leads_elsewhere ? open->leads[0]->function : 0;
}

static void count_open_case(struct group *group, struct open_case open)
{
	group->undecided += open.count;
	vector_for_each(known, &group->open_cases) {
		if (known->obstacle == open.obstacle &&
		    lead_function(known) == lead_function(&open)) {
			known->count += open.count;
			return;
		}
	}
	if (open.count)
		*vector_add(&group->open_cases) = open;
}

static int by_case_count(const void *a, const void *b)
{
	const struct open_case *x = a, *y = b;

	if (x->count != y->count)
		return COMPARE(y->count, x->count);
	return x->obstacle != y->obstacle ? COMPARE(x->obstacle, y->obstacle) :
					    COMPARE(lead_function(x), lead_function(y));
}

static void gather_verdicts(struct group *group)
{
	for (size_t i = 0; i < group->tallies.len; i++) {
		const struct tally *tally = group->tallies.at[i];
		const struct decision *decision = &tally->decision;

		count_choice(&group->checks, tally, &decision->check);
		count_choice(&group->differences, tally, &tally->difference);
		if (!decision->check.outcome)
			count_open_case(group,
					(struct open_case){ decision->obstacle, decision->leads,
							    tally->leads_elsewhere, tally->count });
	}
	count_open_case(group, (struct open_case){ NO_HISTORY, .count = group->without_history });
	count_open_case(group, (struct open_case){ RARE_PATH, .count = group->on_rare_paths });
	vector_sort(&group->checks, by_verdict_count);
	vector_sort(&group->differences, by_verdict_count);
	vector_sort(&group->open_cases, by_case_count);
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

static bool summary_event(void *summary, const struct event *event)
{
	if (event->type == EVENT_HIT)
		summary_add(summary, event->hit);
	return true;
}

static bool summary_end(void *sink)
{
	struct summary *summary = sink;
	u64 hits;

	vector_sort(&summary->groups, by_site_and_count);
	for (size_t i = 0; i < summary->groups.len; i++)
		vector_sort(&summary->groups.at[i]->tallies, by_count);
	for (size_t i = 0, count; i < summary->groups.len; i += count) {
		count = summary_site_groups(summary, i, &hits);
		compare_with_successes(summary->groups.at + i, count);
	}
	for (size_t i = 0; i < summary->groups.len; i++)
		if (summary->groups.at[i]->error)
			gather_verdicts(summary->groups.at[i]);
	return true;
}

const struct sink_ops summary_ops = { NULL, summary_event, summary_end };

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

u32 tally_median_cycles(const struct tally *tally, size_t step)
{
	u32 values[MAX_SAMPLES] = { 0 };

	for (size_t row = 0; row < tally->nr_samples; row++)
		/* The oldest entry's cycles were spent before the path began. */
		for (size_t i = step == tally->path.steps.len ? 1 : step;
		     i <= step && i < tally->path.steps.len; i++)
			values[row] += tally->cycles[row * tally->path.steps.len + i];
	sort(values, tally->nr_samples, sizeof(*values), by_value);
	return values[(tally->nr_samples - 1) / 2];
}

double tally_mispredict_rate(const struct tally *tally, size_t step)
{
	u64 sum = 0;

	if (step < tally->path.steps.len)
		return (double)tally->path.steps.at[step].mispredicted / (double)tally->count;
	vector_for_each(it, &tally->path.steps)
		sum += it->mispredicted;
	return (double)sum / (double)(tally->count * tally->path.steps.len);
}

bool group_shows(const struct group *group, size_t rank)
{
	const struct tally *tally = group->tallies.at[rank];

	vector_for_each(it, &group->checks)
		if (it->tally == tally)
			return true;
	if (rank && group->site->at == AT_RETURN && tally->count * RETURN_SHARE < group->count)
		return false;
	return rank < MAX_SHOWN;
}
