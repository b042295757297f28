// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "model/branch.h"

static const struct {
	const char *name;
	u32 bit;
} branch_words[] = {
	{ "any", BRANCH_ANY },	       { "any_call", BRANCH_ANY_CALL },
	{ "any_ret", BRANCH_ANY_RET }, { "ind_call", BRANCH_IND_CALL },
	{ "cond", BRANCH_COND },       { "ind_jmp", BRANCH_IND_JUMP },
	{ "call", BRANCH_CALL },       { "u", BRANCH_USER },
	{ "k", BRANCH_KERNEL },
};

u32 branch_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(branch_words); i++)
		if (strcasecmp(name, branch_words[i].name) == 0)
			return branch_words[i].bit;
	return 0;
}

char *branch_filter_name(u32 filter)
{
	struct buf name = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(branch_words); i++)
		if (filter & branch_words[i].bit & ~BRANCH_LEVELS)
			buf_printf(&name, "%s%s", name.len ? "," : "", branch_words[i].name);
	return buf_string(&name);
}

const struct branch_type *branch_type(u32 flags)
{
	static const struct branch_type types[] = {
		[LBRCAP_TYPE_COND] = { "cond", "COND", FLOW_COND },
		[LBRCAP_TYPE_IND_JUMP] = { "ind_jmp", "IND", FLOW_JUMP },
		[LBRCAP_TYPE_JUMP] = { "jmp", "UNCOND", FLOW_JUMP },
		[LBRCAP_TYPE_IND_CALL] = { "ind_call", "IND_CALL", FLOW_CALL },
		[LBRCAP_TYPE_CALL] = { "call", "CALL", FLOW_CALL },
		[LBRCAP_TYPE_RETURN] = { "ret", "RET", FLOW_RETURN },
		{ "other", "", FLOW_OTHER },
	};

	return &types[MIN(LBRCAP_BRANCH_TYPE(flags), ARRAY_SIZE(types) - 1)];
}
