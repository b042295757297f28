// SPDX-License-Identifier: GPL-2.0
#include "cmd/stepped_calls.h"

static struct waiting_path *find_waiting(struct stepped_calls *calls, u32 number)
{
	for (size_t i = calls->waiting.len; i--;)
		if (calls->waiting.at[i].number == number)
			return &calls->waiting.at[i];
	return NULL;
}

void stepped_calls_add_part(struct stepped_calls *calls, const struct path_part *part)
{
	struct waiting_path *path = find_waiting(calls, part->path) ?: vector_add(&calls->waiting);

	path->number = part->path;
	buf_add(&path->bytes, part->data, part->size);
}

static void drop_hit(struct stepped_calls *calls)
{
	buf_free(&calls->path);
	free(calls->branches);
	replay_free(&calls->replay);
	explanation_free(&calls->explanation);
	*calls = (struct stepped_calls){ calls->waiting };
}

void stepped_calls_claim_path(struct stepped_calls *calls, struct hit *hit)
{
	struct waiting_path *path = find_waiting(calls, hit->stepping.path);

	drop_hit(calls);
	if (!path)
		return;
	calls->path = path->bytes;
	*path = calls->waiting.at[--calls->waiting.len];
	if (calls->path.len == hit->stepping.size)
		hit->path = calls->path.data;
}

void stepped_calls_analyse(struct stepped_calls *calls, struct kernel *kernel, struct hit *hit)
{
	calls->branches = stepped_branches(kernel, hit, &hit->nr_branches);
	hit->branches = (const char *)calls->branches;
	replay_hit(&calls->replay, kernel, hit);
	hit->replay = &calls->replay;
	if (hit_result(hit).error) {
		explain(&calls->explanation, kernel, hit);
		hit->explanation = &calls->explanation;
	}
}

void stepped_calls_free(struct stepped_calls *calls)
{
	drop_hit(calls);
	vector_for_each(path, &calls->waiting)
		buf_free(&path->bytes);
	free(calls->waiting.at);
}
