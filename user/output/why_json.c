// SPDX-License-Identifier: GPL-2.0
/* Failures in JSON: a line for each, or in a summary for each kind. */
#include "output/call.h"
#include "output/json.h"

static void add_call(struct buf *buf, const struct hit *hit)
{
	json_string(buf, hit->site->is_syscall ? "syscall" : "probe", hit->site->probe);
	json_result(buf, hit_result(hit));
}

static void why_json_event(void *sink, const struct event *event)
{
	struct output *output = sink;

	if (event->type != EVENT_HIT) {
		json_event(sink, event);
		return;
	}
	json_begin_hit(&output->buf, "failure", event->hit);
	add_call(&output->buf, event->hit);
	json_flags_args_and_stack(output, event->hit);
	json_explanation(output, event->hit);
	json_stepping(output, event->hit);
	json_end_line(&output->buf);
}

const struct sink_ops why_json_ops = { json_header, why_json_event, json_totals };

static void add_kinds(struct output *output)
{
	struct buf *buf = &output->buf;

	tally_sort(&output->failures);
	vector_for_each_pointer(kind, &output->failures.kinds) {
		buf_str(buf, kind->body);
		json_unsigned(buf, "count", kind->count);
		json_end_line(buf);
	}
	if (output->failures.uncounted) {
		json_begin_line(buf, "failures");
		json_string(buf, "undecided_because", "rare_path");
		json_unsigned(buf, "count", output->failures.uncounted);
		json_end_line(buf);
	}
}

static void why_summary_json_event(void *sink, const struct event *event)
{
	struct output *output = sink;
	struct buf *buf = &output->buf;
	size_t start = buf->len;
	struct kind *kind;

	if (event->type == EVENT_REPORT)
		json_report(output, add_kinds);
	if (event->type != EVENT_HIT) {
		json_event(sink, event);
		return;
	}
	kind = tally_count(&output->failures, failure_key(event->hit));
	if (kind && !kind->body) {
		json_begin_line(buf, "failures");
		add_call(buf, event->hit);
		json_explanation(output, event->hit);
		kind->body = output_take_back(output, start);
	}
}

static void why_summary_json_end(void *sink)
{
	add_kinds(sink);
	json_totals(sink);
}

const struct sink_ops why_summary_json_ops = { json_header, why_summary_json_event,
					       why_summary_json_end };
