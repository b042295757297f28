// SPDX-License-Identifier: GPL-2.0
#include "output/advice.h"

static void add_group_key(struct output *output, const char *type, const struct group *group)
{
	struct buf *buf = &output->buf;

	buf_printf(buf, "{\"type\":\"%s\",", type);
	json_site(output, group->site);
	if (group->site->at != AT_RETURN)
		return;
	buf_str(buf, ",\"result\":\"");
	buf_group_result(buf, group);
	buf_char(buf, '"');
	if (group->has_value && group->lowest == group->highest)
		json_retval(buf, group->lowest);
	if (group->error)
		json_error(buf, group->error);
}

static void add_choice(struct output *output, const struct choice *choice, bool is_check)
{
	static const char *const outcomes[] = {
		[TAKEN] = "taken", [NOT_TAKEN] = "not_taken", [SELECTED] = "branchless"
	};

	json_ends(output, choice->at, choice->to);
	buf_printf(&output->buf, ",\"outcome\":\"%s\",\"found_by\":\"%s\"",
		   outcomes[choice->outcome], is_check ? "value" : "comparison");
}

static void add_verdicts(struct output *output, const struct verdicts *verdicts, bool are_checks)
{
	struct buf *buf = &output->buf;

	buf_str(buf, are_checks ? ",\"deciding\":[" : ",\"differences\":[");
	for (size_t i = 0; i < verdicts->all.len; i++) {
		buf_str(buf, i ? ",{" : "{");
		add_choice(output, verdicts->all.at[i].choice, are_checks);
		buf_printf(buf, ",\"count\":%llu}", verdicts->all.at[i].count);
	}
	buf_char(buf, ']');
}

static void add_open_cases(struct output *output, const struct group *group)
{
	struct buf *buf = &output->buf, command = { 0 };

	buf_str(buf, ",\"obstacles\":[");
	for (size_t i = 0; i < group->open_cases.len; i++, command.len = 0) {
		const struct open_case *open = &group->open_cases.at[i];

		buf_next_command(&command, output->trace, group->site, open);
		buf_printf(buf, "%s{\"obstacle\":\"%s\",\"count\":%llu,\"next\":", i ? "," : "",
			   obstacle_name(open->obstacle), open->count);
		buf_json(buf, buf_string(&command));
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
	buf_free(&command);
}

static void add_group(struct output *output, const struct group *group)
{
	static const char *const doubts[] = {
		[TOO_SHORT] = "too_short", [NO_SUCCESS] = "no_success", [SAME_PATH] = "same_path"
	};
	struct buf *buf = &output->buf;

	add_group_key(output, "group", group);
	buf_printf(buf,
		   ",\"count\":%llu,\"paths\":%zu,\"without_history\":%llu,\"on_rare_paths\":%llu",
		   group->count, group->tallies.len, group->without_history, group->on_rare_paths);
	if (group->error) {
		add_verdicts(output, &group->checks, true);
		buf_printf(buf, ",\"undecided\":%llu", group->undecided);
	}
	if (group->undecided) {
		buf_printf(buf, ",\"undecided_because\":\"%s\"", doubts[group->doubt]);
		add_open_cases(output, group);
		add_verdicts(output, &group->differences, false);
	}
	buf_str(buf, "}\n");
}

static void add_figures(struct output *output, const struct tally *tally, size_t step)
{
	u32 cycles = tally_median_cycles(tally, step);

	if (output->trace->lbr.caps & LBRCAP_CAP_MISPREDICT)
		buf_printf(&output->buf, ",\"mispredict_rate\":%.4g",
			   tally_mispredict_rate(tally, step));
	if (cycles)
		buf_printf(&output->buf, ",\"median_cycles\":%u", cycles);
}

static void add_path(struct output *output, const struct group *group, const struct tally *tally)
{
	struct buf *buf = &output->buf;

	add_group_key(output, "path", group);
	buf_printf(buf, ",\"count\":%llu", tally->count);
	add_figures(output, tally, tally->path.steps.len);
	if (tally->decision.check.outcome) {
		buf_str(buf, ",\"deciding\":{");
		add_choice(output, &tally->decision.check, true);
		buf_char(buf, '}');
	}
	if (tally->difference.outcome) {
		buf_str(buf, ",\"difference\":{");
		add_choice(output, &tally->difference, false);
		buf_char(buf, '}');
	}
	buf_str(buf, ",\"branches\":[");
	for (size_t i = tally->path.steps.len; i--;) {
		buf_char(buf, '{');
		json_ends(output, tally->path.steps.at[i].from, tally->path.steps.at[i].to);
		add_figures(output, tally, i);
		buf_str(buf, i ? "}," : "}");
	}
	buf_str(buf, "]}\n");
}

void summary_json(const struct summary *summary, struct output *output)
{
	for (size_t i = 0; i < summary->groups.len; i++) {
		const struct group *group = summary->groups.at[i];

		add_group(output, group);
		for (size_t j = 0; j < group->tallies.len; j++) {
			add_path(output, group, group->tallies.at[j]);
			output_flush(output);
		}
	}
}
