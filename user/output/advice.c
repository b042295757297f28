// SPDX-License-Identifier: GPL-2.0
#include "output/advice.h"

static const struct {
	const char *name;
	const char *text;
	const char *before_lead; /* if the text goes on to name the function */
} obstacles[NR_OBSTACLES] = {
	[BEFORE_HISTORY] = { "before_history", "the histories are too short to tell" },
	[IN_CALLEE] = { "in_callee", "the error comes out of a call", " of " },
	[EARLIER_VERDICT] = { "earlier_verdict", "the last test only passes on a result", " of " },
	[NOT_CONSTANT] = { "not_constant", "the error is passed in, loaded or computed", " in " },
	[NO_CHECK] = { "no_check", "the error is returned without a check", " by " },
	[SEVERAL_CHECKS] = { "several_checks", "more than one check may be the reason", " in " },
	[NO_CODE] = { "no_code", "the code is unknown; that needs capstone and /proc/kcore" },
	[NARROW_FILTER] = { "narrow_filter", "the filter leaves out conditional branches" },
	[NO_HISTORY] = { "no_history", "these hits have no history" },
	[RARE_PATH] = { "rare_path", "their paths were too many to keep" },
};

const char *obstacle_name(enum obstacle obstacle)
{
	return obstacles[obstacle].name;
}

/* The label without its offset, and for a cold part that of the function. */
static void buf_function(struct buf *buf, const struct location *loc)
{
	const char *cold = strstr(loc->label, ".cold");

	buf_add(buf, loc->label, cold ? (size_t)(cold - loc->label) : strcspn(loc->label, "+"));
}

void buf_obstacle(struct buf *buf, const struct unproved *open)
{
	buf_str(buf, obstacles[open->obstacle].text);
	if (obstacles[open->obstacle].before_lead && open->leads[0]) {
		buf_str(buf, obstacles[open->obstacle].before_lead);
		buf_function(buf, open->leads[0]);
	}
}

static const char *next_options(const struct trace *trace, const struct unproved *open)
{
	switch (open->obstacle) {
	case BEFORE_HISTORY:
	case IN_CALLEE:
	case EARLIER_VERDICT:
		/* A probe nearer to the error leaves out the cleanup that came after it. */
		if (open->leads_elsewhere)
			return open->obstacle == EARLIER_VERDICT ? "--return --summary" :
								   "--errno --summary";
		if (open->obstacle == BEFORE_HISTORY && (trace->branch_filter & BRANCH_ANY))
			return "--errno --summary --branch cond";
		return open->obstacle == IN_CALLEE ? "--errno --summary --branch any" :
						     "--errno --insn";
	case NO_CODE:
		return "--errno";
	case NARROW_FILTER:
		return "--errno --summary --branch any";
	case NO_HISTORY:
		return trace->lbr.kind ? "--errno" : "--errno --no-lbr --args --stack";
	case RARE_PATH:
		return "--errno --summary --count 1000";
	default:
		return "--errno --insn";
	}
}

char *next_command(const struct trace *trace, const struct site *site, const struct unproved *open)
{
	struct buf line = { 0 };

	buf_str(&line, "lbrcap-read");
	for (size_t i = 0; open->leads_elsewhere && i < MAX_LEADS && open->leads[i]; i++) {
		buf_str(&line, " --func ");
		if (open->leads[i]->module)
			buf_printf(&line, "%s:", open->leads[i]->module);
		buf_function(&line, open->leads[i]);
	}
	if (!open->leads_elsewhere) {
		buf_str(&line, " --func ");
		buf_plain(&line, site->probe);
	}
	buf_printf(&line, " %s", next_options(trace, open));
	return buf_string(&line);
}
