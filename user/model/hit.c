// SPDX-License-Identifier: GPL-2.0
#include "model/hit.h"

/* Copies the structure that follows the head, and finds the strings after it. */
static bool decode_extension(struct hit *hit, void *extension, size_t size, const u8 *strings)
{
	const char *at = hit->record + sizeof(hit->head),
		   *end = hit->record + hit->head.header_size;

	if ((size_t)(end - at) < size)
		return false;
	memcpy(extension, at, size);
	at += size;
	for (size_t i = 0; i < LBRCAP_NR_ARGS; i++) {
		hit->strings[i] = *strings & 1 << i ? at : NULL;
		if (hit->strings[i] && !memchr(at, '\0', end - at))
			return false;
		at += hit->strings[i] ? strlen(at) + 1 : 0;
	}
	return true;
}

static bool decode_extensions(struct hit *hit)
{
	hit->details = (struct lbrcap_details){ 0 };
	memset(hit->strings, 0, sizeof(hit->strings));
	if (hit_is_stepped(hit))
		return hit->site->at == AT_RETURN &&
		       decode_extension(hit, &hit->stepping, sizeof(hit->stepping),
					&hit->stepping.strings);
	return !(hit->head.flags & LBRCAP_HIT_DETAILED) ||
	       decode_extension(hit, &hit->details, sizeof(hit->details), &hit->details.strings);
}

size_t hit_decode(struct hit *hit, const struct trace *trace, const void *data, size_t size)
{
	struct lbrcap_hit *head = &hit->head;
	size_t branches, args, stack;

	if (size < sizeof(*head))
		return 0;
	memcpy(head, data, sizeof(*head));
	branches = head->nr_branches * sizeof(struct lbrcap_branch);
	args = head->nr_args * sizeof(*hit->args);
	stack = head->nr_stack * sizeof(*hit->stack);
	if (head->size > size || head->header_size < sizeof(*head) ||
	    head->header_size + branches + args + stack > head->size ||
	    head->site >= trace->sites.len)
		return 0;

	/* A later module may send more of these; the first are the ones that matter most. */
	head->nr_args = MIN(head->nr_args, LBRCAP_NR_ARGS);
	head->nr_stack = MIN(head->nr_stack, LBRCAP_MAX_STACK);
	hit->record = data;
	hit->branches = hit->record + head->header_size;
	hit->nr_branches = head->nr_branches;
	hit->caps = trace->lbr.caps;
	if (args)
		memcpy(hit->args, hit->branches + branches, MIN(args, sizeof(hit->args)));
	if (stack)
		memcpy(hit->stack, hit->branches + branches + args, MIN(stack, sizeof(hit->stack)));
	memcpy(hit->comm, head->comm, LBRCAP_COMM_LEN);
	hit->comm[LBRCAP_COMM_LEN] = '\0';
	hit->site = &trace->sites.at[head->site];
	hit->path = NULL;
	hit->replay = NULL;
	hit->explanation = NULL;
	return decode_extensions(hit) ? head->size : 0;
}

struct lbrcap_branch hit_branch(const struct hit *hit, size_t index)
{
	struct lbrcap_branch branch;

	memcpy(&branch, hit->branches + index * sizeof(branch), sizeof(branch));
	if (!(hit->caps & LBRCAP_CAP_CYCLES))
		branch.cycles = 0;
	if (!(hit->caps & LBRCAP_CAP_MISPREDICT))
		branch.flags &= ~LBRCAP_BRANCH_MISPREDICTED;
	if (!(hit->caps & LBRCAP_CAP_TSX))
		branch.flags &= ~(LBRCAP_BRANCH_IN_TX | LBRCAP_BRANCH_ABORT);
	return branch;
}

u64 value_of(u64 raw, u8 size, enum form form)
{
	int spare = 64 - 8 * size;

	return form == FORM_SIGNED ? (u64)((s64)(raw << spare) >> spare) : raw << spare >> spare;
}

struct result hit_result(const struct hit *hit)
{
	const struct site *site = hit->site;
	u8 size = site->at == AT_RETURN ? site->result : RESULT_VOID;
	struct result result = result_of_size(hit->head.retval, size);

	if (site->result_form == FORM_RAW || size == RESULT_UNKNOWN || size > sizeof(u64))
		return result;
	/* An unsigned long may hold an error, as a pointer may. Nothing narrower than an int does.
	 */
	result.value = (s64)value_of(hit->head.retval, size, site->result_form);
	result.error = is_error(result.value) ? result.error : 0;
	result.is_huge = site->result_form != FORM_SIGNED && result.value < 0 && !result.error;
	return result;
}

struct result result_of_size(u64 raw, u8 size)
{
	struct result result = { .value = (s64)raw };

	if (size == RESULT_VOID)
		return (struct result){ 0 };
	if (size == 1 || size == 2)
		result.value = size == 1 ? (u8)raw : (u16)raw;
	/* An int arrives zero-extended. */
	else if (size == 4 || (size != 8 && raw == (u32)raw && is_error((s32)raw)))
		result.value = (s32)raw;
	result.has_value = true;
	result.error = is_error(result.value) ? -result.value : 0;
	return result;
}
