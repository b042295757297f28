// SPDX-License-Identifier: GPL-2.0
/* A summary as text: for each site a table of results, and then their common paths. */
#include "analysis/summary.h"
#include "output/advice.h"
#include "output/path_table.h"
#include "output/text_parts.h"

#define MAX_UNPROVED	4 /* for one error; JSON has all */
#define MAX_DIFFERENCES 2

static void add_choice(struct output *output, const struct choice *choice)
{
	struct buf *buf = &output->buf;

	buf_str(buf, choice->at->label);
	if (choice->outcome == TAKEN)
		buf_printf(buf, " -> %s", choice->to->label);
	else
		buf_str(buf, choice->outcome == NOT_TAKEN ? ", not taken" : ", without a branch");
	text_end_line(output, choice->at);
}

static void add_unproved(struct output *output, const struct group *group,
			 const struct unproved *open, size_t indent)
{
	AUTO_FREE char *command = next_command(output->trace, group->site, open->obstacle);
	AUTO_FREE char *probe = next_probe(output->trace, group->site, open);
	struct buf *buf = &output->buf;

	buf_str(buf, "undecided: ");
	buf_obstacle(buf, open);
	buf_printf(buf, "\n%*s  try: %s\n", (int)indent, "", command);
	if (probe)
		buf_printf(buf, "%*s   or: %s\n", (int)indent, "", probe);
}

static void add_comparison(struct output *output, const struct group *group, size_t indent)
{
	struct buf *buf = &output->buf;

	for (size_t i = 0; i < group->differences.len && i < MAX_DIFFERENCES; i++) {
		const struct choice_count *difference = &group->differences.at[i];

		buf_printf(buf, "%*s  a difference from the successes, not a cause (%llu hit%s): ",
			   (int)indent, "", difference->count, plural(difference->count));
		add_choice(output, difference->choice);
	}
	if (group->undecided && group->versus == SAME_PATH)
		buf_printf(buf, "%*s  successes take the same way\n", (int)indent, "");
}

/* The first line is begun already; the others are indented to match. */
static void add_choices(struct output *output, const struct group *group, size_t indent)
{
	size_t nr_checks = group->checks.len, nr_open = group->unproved.len;
	struct buf *buf = &output->buf;
	u64 rest = group->undecided;

	for (size_t i = 0; i < nr_checks; i++) {
		buf_spaces(buf, i ? indent : 0);
		if (nr_checks + nr_open > 1)
			buf_printf(buf, "%llu: ", group->checks.at[i].count);
		add_choice(output, group->checks.at[i].choice);
	}
	for (size_t i = 0; i < nr_open && i < MAX_UNPROVED; i++) {
		buf_spaces(buf, i || nr_checks ? indent : 0);
		if (nr_checks + nr_open > 1)
			buf_printf(buf, "%llu: ", group->unproved.at[i].count);
		add_unproved(output, group, &group->unproved.at[i], indent);
		rest -= group->unproved.at[i].count;
	}
	if (rest)
		buf_printf(buf, "%*s%llu: undecided for other reasons, which --json lists\n",
			   (int)indent, "", rest);
	add_comparison(output, group, indent);
}

static void add_results(struct output *output, struct group *const *groups, size_t count)
{
	struct buf *buf = &output->buf;
	int width = strlen("result");
	bool has_errors = false;

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *result = group_result_text(groups[i]);

		width = MAX(width, (int)strlen(result));
		has_errors |= groups[i]->error;
	}
	buf_printf(buf, "  %-*s %8s%s\n", width, "result", "hits",
		   has_errors ? "  deciding branch" : "");
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *result = group_result_text(groups[i]);

		output_printf(output, groups[i]->error ? RED : PLAIN, "  %-*s", width, result);
		buf_printf(buf, " %8llu%s", groups[i]->count, groups[i]->error ? "  " : "\n");
		if (groups[i]->error)
			add_choices(output, groups[i], width + strlen("   12345678  "));
	}
}

/* With @step equal to the path's length, a blank note for a check that left no entry. */
static char *step_note(const struct path_stats *stats, size_t step, bool decides, u32 caps)
{
	u32 cycles = step < stats->path.len ? stats_median_cycles(stats, step) : 0;
	double rate = step < stats->path.len ? stats_mispredict_rate(stats, step) : 0;
	struct buf note = { 0 };

	if (caps & LBRCAP_CAP_CYCLES)
		buf_printf(&note, cycles ? " %5u cyc" : "          ", cycles);
	if (caps & LBRCAP_CAP_MISPREDICT)
		buf_printf(&note, rate >= 0.005 ? "  %3.0f%% miss" : "           ", 100 * rate);
	if (stats->decision.check.outcome)
		buf_str(&note, decides ? "  DECIDES" : "         ");
	return buf_string(&note);
}

/* A check that was no taken branch has no step, and gets a row of its own. */
static void add_steps(struct output *output, const struct path_stats *stats)
{
	const struct choice *check = &stats->decision.check;
	size_t len = stats->path.len;
	u32 caps = output->trace->lbr.caps;
	AUTO_FREE struct path rows = { { 0 } };
	AUTO_FREE VECTOR(char *) notes = { 0 };

	for (size_t i = 0; i <= len; i++) {
		bool decides = check->outcome && check->step == i;

		if (decides && check->outcome != TAKEN) {
			*vector_add(&notes) = step_note(stats, len, true, caps);
			*vector_add(&rows) = (struct step){
				check->at, NULL, check->outcome == NOT_TAKEN ? FLOW_COND : FLOW_NEXT
			};
		}
		if (i < len) {
			*vector_add(&notes) =
				step_note(stats, i, decides && check->outcome == TAKEN, caps);
			*vector_add(&rows) = stats->path.at[i];
		}
	}
	text_path(output, &rows, NULL, notes.at);
	vector_for_each(note, &notes)
		free(*note);
}

static void add_paths(struct output *output, const struct group *group)
{
	AUTO_FREE char *result = group_result_text(group);
	u64 rest = group->count - group->without_history;
	struct buf *buf = &output->buf;

	for (size_t i = 0; i < group->paths.len; i++) {
		const struct path_stats *stats = group->paths.at[i];
		u32 cycles = stats_median_cycles(stats, stats->path.len);

		if (!group_shows(group, i))
			continue;
		buf_str(buf, "\n  ");
		output_colour(output, BOLD);
		if (group->site->at == AT_RETURN)
			buf_printf(buf, "%s%s, ", group->error ? "" : "result ", result);
		buf_printf(buf, "path %zu of %zu", i + 1, group->paths.len);
		output_colour(output, PLAIN);
		buf_printf(buf, ": %llu hit%s (%.0f%%)", stats->count, plural(stats->count),
			   100.0 * (double)stats->count / (double)group->count);
		if (output->trace->lbr.caps & LBRCAP_CAP_MISPREDICT)
			buf_printf(buf, ", %.1f%% of its branches mispredicted",
				   100 * stats_mispredict_rate(stats, stats->path.len));
		if (cycles)
			buf_printf(buf, ", median %u cycles", cycles);
		buf_char(buf, '\n');
		add_steps(output, stats);
		if (stats->end) {
			buf_str(buf, "    =>    ");
			text_label(buf, stats->end, 0);
			text_end_line(output, stats->end_line);
		}
		rest -= stats->count;
	}
	if (rest)
		buf_printf(buf, "\n  and %llu hit%s on rarer paths%s\n", rest, plural(rest),
			   group->on_rare_paths ? ", too many to keep" : ", which --json lists");
	if (group->without_history && output->trace->lbr.kind)
		buf_printf(buf, "\n  and %llu hit%s with no history\n", group->without_history,
			   plural(group->without_history));
}

static void add_heading(struct output *output, const struct site *site)
{
	const struct location *loc = locations_get(output->locs, site->addr);

	output_colour(output, BOLD);
	buf_plain(&output->buf, site->probe);
	if (site_is_code(site) && !starts_with(loc->label, site->probe))
		buf_printf(&output->buf, " at %s", loc->label);
	output_colour(output, PLAIN);
	buf_printf(&output->buf, ": %llu %s%s\n", site->shown,
		   site->at == AT_RETURN ? "return" : "hit", plural(site->shown));
}

static void summary_text_end(void *sink)
{
	struct output *output = sink;
	const struct summary *summary = output->summary;

	if (output->trace->totals.lost)
		text_loss(output, &(struct loss){ 0, output->trace->totals.lost, UNKNOWN_CPU });
	for (size_t first = 0, count; first < summary->groups.len; first += count) {
		struct group *const *groups = summary->groups.at + first;

		count = summary_site_groups(summary, first);
		add_heading(output, groups[0]->site);
		if (groups[0]->site->at == AT_RETURN)
			add_results(output, groups, count);
		for (size_t i = 0; i < count; i++)
			if (groups[i]->error)
				add_paths(output, groups[i]);
		for (size_t i = 0; i < count; i++)
			if (!groups[i]->error)
				add_paths(output, groups[i]);
		buf_char(&output->buf, '\n');
		output_flush(output);
	}
}

/* The losses get one line, at the end. */
static void summary_text_event(void *sink, const struct event *event)
{
	if (event->type == EVENT_DETACH)
		text_detach(sink, event->detach);
	else if (event->type == EVENT_REPORT)
		summary_text_end(sink);
}

const struct sink_ops summary_text_ops = { NULL, summary_text_event, summary_text_end };
