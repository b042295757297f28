// SPDX-License-Identifier: GPL-2.0
/* A hit in text. */
#include "output/call.h"
#include "output/params.h"
#include "output/path_table.h"
#include "output/text_parts.h"

static void add_registers(struct buf *buf, const struct hit *hit)
{
	for (size_t i = 0; i < hit->head.nr_args; i++)
		buf_printf(buf, "%s0x%llx", i ? " " : "  args  ", hit->args[i]);
	if (hit->head.nr_args)
		buf_char(buf, '\n');
}

static void add_heading(struct output *output, const struct hit *hit)
{
	const struct lbrcap_hit *head = &hit->head;
	struct buf *buf = &output->buf;

	output_colour(output, BOLD);
	buf_plain(buf, hit->site->probe);
	output_colour(output, PLAIN);
	buf_str(buf, "  ");
	text_task(buf, hit);
	buf_printf(buf, "  cpu %u", head->cpu);
	text_time(output, head->time_ns);
	if (hit->details.duration_ns)
		buf_printf(buf, "  took %.3f ms", (double)hit->details.duration_ns / 1e6);
	if (output->locs->kernel->is_from_log)
		buf_printf(buf, "  kernel %s", output->locs->kernel->release);
	if (hit_is_stepped(hit))
		buf_printf(buf, "  %u steps", hit->stepping.steps);
	buf_char(buf, '\n');

	if (hit->site->params.len)
		text_params(buf, hit);
	else
		add_registers(buf, hit);
	for (size_t i = head->nr_stack; i--;) {
		buf_str(buf, i + 1 == head->nr_stack ? "  stack " : "        ");
		text_label(buf, locations_in_hit(output->locs, hit, hit->stack[i]), 0);
		text_end_line(output, locations_stack_call(output->locs, hit, i));
	}
}

static void add_flags(struct output *output, u16 flags)
{
	static const char *const texts[] = {
		"  (stale: the LBR was off, frozen or set up by someone else)\n",
		"  (disturbed: the LBR moved while it was read)\n",
		"  (exhausted: the way to the probe's handler used every entry)\n",
		"  (cut: older branches are missing, since a probe's handler ran)\n",
		"  (shared: another tracer is on this site; --branch any leaves its handler out)\n",
	};

	if (flags & LBRCAP_HIT_SHARED) /* which says how it was disturbed */
		flags &= ~LBRCAP_HIT_DISTURBED;
	for (size_t bit = 0; bit < ARRAY_SIZE(texts); bit++)
		if (flags & 1 << bit)
			output_printf(output, 1 << bit == LBRCAP_HIT_CUT ? FAINT : RED, "%s",
				      texts[bit]);
	if (flags & HIT_INCOMPLETE)
		output_printf(output, RED, "  (incomplete: the log lacks some of its lines)\n");
}

static void add_result(struct output *output, const struct hit *hit)
{
	struct result result = hit_result(hit);

	buf_plain(&output->buf, hit->site->probe);
	buf_str(&output->buf, result.has_value ? " returns " : " returns");
	if (result.has_value)
		text_result(output, result);
}

static void add_place(struct output *output, const struct hit *hit)
{
	const struct lbrcap_details *details = &hit->details;
	struct buf *buf = &output->buf;

	if (site_is_watch(hit->site))
		buf_printf(buf, "%s 0x%llx (was 0x%llx) just before ",
			   hit->site->at == AT_WRITE ? "wrote" : "read or wrote", details->value,
			   details->old_value);
	if (!hit->head.ip && hit->head.flags & HIT_INCOMPLETE)
		buf_str(buf, "(unknown)");
	else
		text_label(buf, locations_in_hit(output->locs, hit, hit_address(hit)), 0);
}

static void add_path(struct output *output, const struct hit *hit)
{
	if (output->shows_tree && hit_is_stepped(hit)) {
		text_tree(output, hit);
	} else {
		AUTO_FREE struct path path = path_of(hit, output->locs);

		text_path(output, &path, hit, NULL);
	}
	if (hit_is_unfinished(hit))
		output_printf(output, RED, "  (unfinished: the rest of the call wasn't stepped)\n");
}

static void text_hit(struct output *output, const struct hit *hit)
{
	struct buf *buf = &output->buf;

	add_heading(output, hit);
	add_flags(output, hit->head.flags);
	add_path(output, hit);

	output_colour(output, BOLD);
	buf_str(buf, "  =>    ");
	if (hit->site->at == AT_RETURN) {
		add_result(output, hit);
		output_colour(output, PLAIN);
		buf_char(buf, '\n');
	} else {
		add_place(output, hit);
		output_colour(output, PLAIN);
		text_end_line(output, locations_end_line(output->locs, hit));
	}
	if (hit->explanation)
		text_explanation(output, hit);
	buf_char(buf, '\n');
}

static void text_event(void *sink, const struct event *event)
{
	struct output *output = sink;

	if (event->type == EVENT_HIT)
		text_hit(output, event->hit);
	else if (event->type == EVENT_LOSS && !output->trace->is_full)
		text_loss(output, event->loss);
	else if (event->type == EVENT_DETACH)
		text_detach(output, event->detach);
}

const struct sink_ops text_ops = { .event = text_event };
