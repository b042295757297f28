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
	[NOT_STEPPED] = { "not_stepped", "the error comes from code that wasn't stepped" },
	[OUT_OF_STEPS] = { "out_of_steps", "the call ran past its budget of steps" },
	[OUT_OF_TIME] = { "out_of_time", "the call ran past its budget of time" },
	[OUT_OF_ROOM] = { "out_of_room", "the buffer had no room for the call's path" },
	[NO_HISTORY] = { "no_history", "these hits have no history" },
	[RARE_PATH] = { "rare_path", "their paths were too many to keep" },
};

const char *obstacle_name(enum obstacle obstacle)
{
	return obstacles[obstacle].name;
}

const char *obstacle_text(enum obstacle obstacle)
{
	return obstacles[obstacle].text;
}

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[] = {
		[TAKEN] = "taken",   [NOT_TAKEN] = "not_taken",		[SELECTED] = "branchless",
		[FAULTED] = "fault", [UNCONDITIONAL] = "unconditional",
	};

	return names[outcome];
}

void buf_function(struct buf *buf, const struct location *loc)
{
	buf_add(buf, loc->label, strcspn(loc->label + 1, ".+") + 1);
}

void buf_obstacle(struct buf *buf, const struct unproved *open)
{
	buf_str(buf, obstacles[open->obstacle].text);
	if (obstacles[open->obstacle].before_lead && open->leads[0]) {
		buf_str(buf, obstacles[open->obstacle].before_lead);
		buf_function(buf, open->leads[0]);
	}
}

static void add_site(struct buf *line, const struct site *site)
{
	buf_str(line, site->is_syscall ? " --syscall " : " --func ");
	buf_plain(line, site->probe);
}

static const char *stepping_options(const struct trace *trace, enum obstacle obstacle)
{
	switch (obstacle) {
	case NO_CODE:
		return "--step --errno";
	case OUT_OF_STEPS:
		return "--why --max-steps " STRINGIFY(LBRCAP_MAX_STEPS);
	case OUT_OF_ROOM:
		return "--why --buffer 32M";
	case OUT_OF_TIME: /* an LBR has the end of any call */
		return "--errno --summary";
	case RARE_PATH:
		return "--why --summary";
	default:
		return trace_is_stepped(trace) ? "--step --errno --tree" : "--why";
	}
}

char *next_command(const struct trace *trace, const struct site *site, enum obstacle obstacle)
{
	struct buf line = { 0 };

	buf_str(&line, "lbrcap-read");
	add_site(&line, site);
	buf_printf(&line, " %s", stepping_options(trace, obstacle));
	return buf_string(&line);
}

static const char *probe_options(const struct trace *trace, const struct unproved *open)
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

char *next_probe(const struct trace *trace, const struct site *site, const struct unproved *open)
{
	struct buf line = { 0 };

	if (trace_is_stepped(trace))
		return NULL;
	buf_str(&line, "lbrcap-read");
	for (size_t i = 0; open->leads_elsewhere && i < MAX_LEADS && open->leads[i]; i++) {
		buf_str(&line, " --func ");
		if (open->leads[i]->module)
			buf_printf(&line, "%s:", open->leads[i]->module);
		buf_function(&line, open->leads[i]);
	}
	if (!open->leads_elsewhere)
		add_site(&line, site);
	buf_printf(&line, " %s", probe_options(trace, open));
	return buf_string(&line);
}
