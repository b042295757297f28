// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain.h"
#include "output/tally.h"

#define MAX_KINDS 16384

u64 failure_key(const struct hit *hit)
{
	const struct explanation *explanation = hit->explanation;
	u64 key = hash_mix(hash_mix(0, hit->head.site), hit_result(hit).error);

	vector_for_each(test, &explanation->tests)
		key = hash_mix(hash_mix(key, test->addr), test->outcome);
	vector_for_each(call, &explanation->chain)
		key = hash_mix(key, *call);
	return hash_mix(hash_mix(key, explanation->obstacle), explanation->lead);
}

struct kind *tally_count(struct tally *tally, u64 key)
{
	struct kind *kind = table_get(&tally->by_key, key);

	if (!kind && tally->kinds.len == MAX_KINDS) {
		tally->uncounted++;
		return NULL;
	}
	if (!kind) {
		kind = xzalloc(sizeof(*kind));
		kind->order = tally->kinds.len;
		*vector_add(&tally->kinds) = kind;
		table_put(&tally->by_key, key, kind);
	}
	kind->count++;
	return kind;
}

static int by_count(const void *a, const void *b)
{
	const struct kind *x = *(struct kind *const *)a, *y = *(struct kind *const *)b;

	return x->count != y->count ? COMPARE(y->count, x->count) : COMPARE(x->order, y->order);
}

void tally_sort(struct tally *tally)
{
	vector_sort(&tally->kinds, by_count);
}

void tally_free(struct tally *tally)
{
	vector_for_each_pointer(kind, &tally->kinds) {
		free(kind->heading);
		free(kind->body);
		free(kind);
	}
	free(tally->kinds.at);
	table_drop(&tally->by_key);
	*tally = (struct tally){ { 0 } };
}
