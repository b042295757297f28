// SPDX-License-Identifier: GPL-2.0
#include "model/stepped.h"

static u64 take_word(struct stepped *stepped)
{
	u64 word;

	memcpy(&word, stepped->at, sizeof(word));
	stepped->at += sizeof(word);
	return word;
}

bool stepped_next(struct stepped *stepped)
{
	size_t left = stepped->end - stepped->at, words;
	struct lbrcap_step step;

	if (left < sizeof(step))
		return false;
	memcpy(&step, stepped->at, sizeof(step));
	words = __builtin_popcount(step.changed) + !!(step.flags & LBRCAP_STEP_JUMPED);
	if (left < sizeof(step) + words * sizeof(u64))
		return false;
	stepped->at += sizeof(step);
	stepped->flags = step.flags;
	stepped->addr = stepped->position + step.run;
	stepped->position = step.flags & LBRCAP_STEP_JUMPED ? take_word(stepped) : stepped->addr;
	for (u32 changed = step.changed; changed; changed &= changed - 1)
		stepped->registers[__builtin_ctz(changed)] = take_word(stepped);
	return true;
}

bool stepped_begin(struct stepped *stepped, const struct hit *hit)
{
	if (!hit->path)
		return false;
	*stepped = (struct stepped){ hit->path, hit->path + hit->stepping.size };
	return stepped_next(stepped) && stepped->flags & LBRCAP_STEP_JUMPED;
}
