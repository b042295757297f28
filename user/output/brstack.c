// SPDX-License-Identifier: GPL-2.0
/* The syntax of "perf script -F brstack": a line for each hit, newest branch first. */
#include "output/output.h"

void brstack_hit(struct output *output, const struct hit *hit)
{
	static const char *const types[] = { "COND", "IND", "UNCOND", "IND_CALL", "CALL", "RET" };
	u32 caps = output->trace->lbr.caps;
	struct buf *buf = &output->buf;

	for (size_t i = 0; i < hit->head.nr_branches; i++) {
		const struct lbrcap_branch *branch = &hit->branches[i];
		u32 tsx = caps & LBRCAP_CAP_TSX ? branch->flags : 0;
		size_t type = LBRCAP_BRANCH_TYPE(branch->flags);

		buf_char(buf, ' ');
		buf_hex(buf, branch->from);
		buf_char(buf, '/');
		buf_hex(buf, branch->to);
		if (caps & LBRCAP_CAP_MISPREDICT)
			buf_str(buf, branch->flags & LBRCAP_BRANCH_MISPREDICTED ? "/M" : "/P");
		else
			buf_str(buf, "/-");
		buf_str(buf, tsx & LBRCAP_BRANCH_IN_TX ? "/X" : "/-");
		buf_str(buf, tsx & LBRCAP_BRANCH_ABORT ? "/A/" : "/-/");
		buf_unsigned(buf, caps & LBRCAP_CAP_CYCLES ? branch->cycles : 0);
		buf_char(buf, '/');
		if ((caps & LBRCAP_CAP_TYPE) && type < ARRAY_SIZE(types))
			buf_str(buf, types[type]);
		buf_char(buf, ' ');
	}
	buf_char(buf, '\n');
}
