// SPDX-License-Identifier: GPL-2.0
/*
 * Failures as text. A program makes many harmless ones, so an explanation is given once, the same
 * failure with another path gets a line, and an exact repeat is only counted.
 */
#include "analysis/explain.h"
#include "output/call.h"
#include "output/text_parts.h"

static void add_heading(struct output *output, const struct hit *hit, const char *call)
{
	output_printf(output, BOLD, "%s", call);
	buf_str(&output->buf, "    ");
	text_task(&output->buf, hit);
}

static void add_reference(struct output *output, const struct explanation *explanation)
{
	const struct location *loc =
		explanation->tests.len ? locations_get(output->locs, explanation->tests.at->addr) :
					 NULL;

	output_printf(output, FAINT, "    (as above: %s)",
		      loc ? location_line(loc) ?: loc->label : "undecided");
	buf_char(&output->buf, '\n');
}

static u64 key_with_strings(const struct hit *hit)
{
	u64 key = hash_mix(failure_key(hit), hash_string(hit->comm));

	for (size_t i = 0; i < LBRCAP_NR_ARGS; i++)
		key = hash_mix(key, hit->strings[i] ? hash_string(hit->strings[i]) : 0);
	return key;
}

static void add_failure(struct output *output, const struct hit *hit)
{
	struct kind *kind = tally_count(&output->failures, failure_key(hit));
	struct kind *repeat =
		output->is_verbose ? NULL : tally_count(&output->repeats, key_with_strings(hit));
	bool is_explained = kind && kind->count > 1 && !output->is_verbose && !output->shows_tree;
	AUTO_FREE char *call = NULL;

	if (repeat && repeat->count > 1)
		return;
	call = call_text(hit);
	if (repeat)
		repeat->heading = xstrdup(call);
	add_heading(output, hit, call);
	if (is_explained) {
		add_reference(output, hit->explanation);
		return;
	}
	buf_char(&output->buf, '\n');
	text_explanation(output, hit);
	if (output->shows_tree)
		text_tree(output, hit);
}

static void why_text_event(void *sink, const struct event *event)
{
	if (event->type == EVENT_HIT)
		add_failure(sink, event->hit);
	else
		text_ops.event(sink, event);
}

static void why_text_end(void *sink)
{
	struct output *output = sink;

	tally_sort(&output->repeats);
	vector_for_each_pointer(kind, &output->repeats.kinds)
		if (kind->count > 1)
			buf_printf(&output->buf, "%s%8llu times  %s\n",
				   kind == output->repeats.kinds.at[0] ? "\nrepeated:\n" : "",
				   kind->count, kind->heading);
}

const struct sink_ops why_text_ops = { NULL, why_text_event, why_text_end };

static void why_summary_text_end(void *sink)
{
	struct output *output = sink;

	tally_sort(&output->failures);
	vector_for_each_pointer(kind, &output->failures.kinds) {
		output_printf(output, BOLD, "%llu failure%s%s %s", kind->count, plural(kind->count),
			      kind->count > 1 ? ", such as" : ":", kind->heading);
		buf_printf(&output->buf, "\n%s\n", kind->body);
	}
	if (output->failures.uncounted)
		buf_printf(&output->buf, "and %llu of other kinds, too many to keep\n",
			   output->failures.uncounted);
}

static void why_summary_text_event(void *sink, const struct event *event)
{
	struct output *output = sink;
	struct kind *kind;
	size_t start = output->buf.len;

	if (event->type == EVENT_REPORT)
		why_summary_text_end(sink);
	if (event->type != EVENT_HIT) {
		text_ops.event(sink, event);
		return;
	}
	kind = tally_count(&output->failures, failure_key(event->hit));
	if (kind && !kind->heading) {
		kind->heading = call_text(event->hit);
		text_explanation(output, event->hit);
		kind->body = output_take_back(output, start);
	}
}

const struct sink_ops why_summary_text_ops = { NULL, why_summary_text_event, why_summary_text_end };
