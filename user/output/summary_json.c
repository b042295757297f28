// SPDX-License-Identifier: GPL-2.0
/* A summary in JSON: a line for each group, and after it one for each of its paths. */
#include "analysis/summary.h"
#include "output/advice.h"
#include "output/json.h"
#include "output/text_parts.h"

static void begin_line(struct output *output, const char *type, const struct group *group,
		       u64 count)
{
	AUTO_FREE char *result = group_result_text(group);
	bool is_one_value = group->has_value && group->lowest == group->highest;
	struct buf *buf = &output->buf;

	json_begin_line(buf, type);
	json_site(output, group->site);
	json_string(buf, "result", group->site->at == AT_RETURN ? result : NULL);
	json_result(buf, (struct result){ is_one_value, group->lowest, group->error });
	json_unsigned(buf, "count", count);
}

/* @count is left out if it is 0. */
static void add_choice(struct output *output, const char *key, const struct choice *choice,
		       const char *found_by, u64 count)
{
	if (!choice->outcome)
		return;
	json_open(&output->buf, key, '{');
	json_ends(output, choice->at, choice->to);
	json_string(&output->buf, "outcome", outcome_name(choice->outcome));
	json_string(&output->buf, "found_by", found_by);
	if (count)
		json_unsigned(&output->buf, "count", count);
	buf_char(&output->buf, '}');
}

static void add_choices(struct output *output, const char *key, const struct choice_counts *counts,
			const char *found_by)
{
	json_open(&output->buf, key, '[');
	vector_for_each(it, counts)
		add_choice(output, NULL, it->choice, found_by, it->count);
	buf_char(&output->buf, ']');
}

static void add_unproved(struct buf *buf, const struct trace *trace, const struct group *group)
{
	json_open(buf, "obstacles", '[');
	vector_for_each(open, &group->unproved) {
		AUTO_FREE char *command = next_command(trace, group->site, open->obstacle);
		AUTO_FREE char *probe = next_probe(trace, group->site, open);

		json_open(buf, NULL, '{');
		json_string(buf, "obstacle", obstacle_name(open->obstacle));
		json_unsigned(buf, "count", open->count);
		json_string(buf, "next", command);
		json_string(buf, "next_probe", probe);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

static void add_group(struct output *output, const struct group *group)
{
	static const char *const reasons[] = {
		[TOO_SHORT] = "too_short", [NO_SUCCESS] = "no_success", [SAME_PATH] = "same_path"
	};
	struct buf *buf = &output->buf;

	begin_line(output, "group", group, group->count);
	json_unsigned(buf, "paths", group->paths.len);
	json_unsigned(buf, "without_history", group->without_history);
	json_unsigned(buf, "on_rare_paths", group->on_rare_paths);
	if (group->error) {
		add_choices(output, "deciding", &group->checks, "value");
		json_unsigned(buf, "undecided", group->undecided);
	}
	if (group->undecided) {
		json_string(buf, "undecided_because", reasons[group->versus]);
		add_unproved(buf, output->trace, group);
		add_choices(output, "differences", &group->differences, "comparison");
	}
	json_end_line(buf);
}

static void add_figures(struct output *output, const struct path_stats *stats, size_t step)
{
	u32 cycles = stats_median_cycles(stats, step);

	if (output->trace->lbr.caps & LBRCAP_CAP_MISPREDICT)
		buf_printf(json_key(&output->buf, "mispredict_rate"), "%.4g",
			   stats_mispredict_rate(stats, step));
	if (cycles)
		json_unsigned(&output->buf, "median_cycles", cycles);
}

static void add_path(struct output *output, const struct path_stats *stats)
{
	struct buf *buf = &output->buf;

	begin_line(output, "path", stats->group, stats->count);
	if (stats->end)
		json_place(output, stats->end, stats->end_line);
	add_figures(output, stats, stats->path.len);
	add_choice(output, "deciding", &stats->decision.check, "value", 0);
	add_choice(output, "difference", &stats->difference, "comparison", 0);
	json_open(buf, "branches", '[');
	for (size_t i = stats->path.len; i--;) {
		json_open(buf, NULL, '{');
		json_ends(output, stats->path.at[i].from, stats->path.at[i].to);
		add_figures(output, stats, i);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
	json_end_line(buf);
}

static void add_groups(struct output *output)
{
	vector_for_each_pointer(group, &output->summary->groups) {
		add_group(output, group);
		vector_for_each_pointer(stats, &group->paths) {
			add_path(output, stats);
			output_flush(output);
		}
	}
}

static void summary_json_event(void *sink, const struct event *event)
{
	if (event->type == EVENT_REPORT)
		json_report(sink, add_groups);
	else if (event->type != EVENT_HIT)
		json_event(sink, event);
}

static void summary_json_end(void *sink)
{
	add_groups(sink);
	json_totals(sink);
}

const struct sink_ops summary_json_ops = { json_header, summary_json_event, summary_json_end };
