// SPDX-License-Identifier: GPL-2.0
#include "output/fold.h"

#define MAX_PERIOD 16 /* lines in one round of a loop */
#define MIN_ROUNDS 3

static bool is_mitigation(const struct location *loc)
{
	return is_thunk(loc->role) || name_is_mitigation(loc->label);
}

/* For each call that returns within the path, the number of steps from it to its return. */
static size_t *measure_calls(const struct path *path)
{
	size_t *lengths = xzalloc((path->len + 1) * sizeof(*lengths));
	AUTO_FREE VECTOR(size_t) open = { 0 };

	for (size_t i = 0; i < path->len; i++) {
		const struct step *step = &path->at[i];
		size_t depth = open.len;

		if (step->flow == FLOW_CALL)
			*vector_add(&open) = i;
		if (step->flow != FLOW_RETURN && !step->is_skipped)
			continue;
		/* Calls that don't return, as those of mitigations, lie above the one that does. */
		while (depth && step->to->addr - path->at[open.at[depth - 1]].from->addr > MAX_INSN)
			depth--;
		if (depth) {
			open.len = depth - 1;
			lengths[open.at[open.len]] = i - open.at[open.len] + 1;
		}
	}
	return lengths;
}

static struct fold fold_at(const struct path *path, size_t first, size_t call_length)
{
	size_t end = first;

	if (call_length)
		return (struct fold){ FOLD_CALL, first, call_length };
	while (end < path->len && is_mitigation(path->at[end].from))
		end++;
	if (end > first + 1)
		return (struct fold){ FOLD_MITIGATION, first, end - first };
	return (struct fold){ FOLD_NONE, first, 1 };
}

static bool is_same_line(const struct path *path, const struct fold *a, const struct fold *b)
{
	return a->kind == b->kind &&
	       path->at[a->first].from->addr == path->at[b->first].from->addr &&
	       path->at[a->first].to->addr == path->at[b->first].to->addr;
}

/* Returns how many lines, from @lines on, the longest loop there has. */
static size_t find_loop(const struct path *path, const struct fold *lines, size_t count,
			size_t *rounds)
{
	size_t longest = 0;

	for (size_t period = 1; period <= MAX_PERIOD; period++) {
		size_t len = period;

		while (len < count && is_same_line(path, &lines[len], &lines[len - period]))
			len++;
		len -= len % period;
		if (len >= MIN_ROUNDS * period && len > longest) {
			longest = len;
			*rounds = len / period;
		}
	}
	return longest;
}

struct folds folds_of(const struct path *path, bool may_fold)
{
	AUTO_FREE size_t *calls = may_fold ? measure_calls(path) : NULL;
	struct folds folds = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < path->len; i += vector_last(&folds).len)
		*vector_add(&folds) =
			may_fold ? fold_at(path, i, calls[i]) : (struct fold){ FOLD_NONE, i, 1 };
	for (size_t i = 0, lines; i < folds.len; i += MAX(lines, 1)) {
		struct fold fold = folds.at[i];

		lines = may_fold ? find_loop(path, folds.at + i, folds.len - i, &fold.rounds) : 0;
		if (lines) {
			fold.kind = FOLD_LOOP;
			fold.len = folds.at[i + lines - 1].first + folds.at[i + lines - 1].len -
				   fold.first;
		}
		folds.at[kept++] = fold;
	}
	folds.len = kept;
	return folds;
}
