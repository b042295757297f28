// SPDX-License-Identifier: GPL-2.0
#include "model/filter.h"

static bool has_id(const struct ids *ids, u32 id)
{
	for (size_t i = 0; i < ids->len; i++)
		if (ids->at[i] == id)
			return true;
	return false;
}

bool filter_passes_error(const struct filter *filter, unsigned int error)
{
	for (size_t i = 0; i < filter->errnos.len; i++)
		if (filter->errnos.at[i] == error)
			return !filter->excludes_errnos;
	return error && (!filter->errnos.len || filter->excludes_errnos);
}

bool filter_passes(const struct filter *filter, const struct hit *hit)
{
	const struct lbrcap_hit *head = &hit->head;

	if ((filter->pids.len || filter->tids.len) && !has_id(&filter->pids, head->pid) &&
	    !has_id(&filter->tids, head->tid))
		return false;
	if (filter->cpus_size && (head->cpu / 8 >= filter->cpus_size ||
				  !(filter->cpus[head->cpu / 8] & 1 << head->cpu % 8)))
		return false;
	if (*filter->comm && strcmp(filter->comm, hit->comm) != 0)
		return false;
	return !filter->errors || filter_passes_error(filter, hit_result(hit).error);
}
