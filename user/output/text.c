// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"
#include "output/call.h"
#include "output/path_table.h"
#include "output/text.h"

#define MAX_DECIMAL 0xffffffffLL /* anything larger is likely to be an address */

void text_error(struct buf *buf, unsigned int error)
{
	if (errno_name(error))
		buf_str(buf, errno_name(error));
	else
		buf_printf(buf, "errno %u", error);
}

void text_value(struct buf *buf, s64 value)
{
	buf_printf(buf, value > MAX_DECIMAL || value < -MAX_DECIMAL ? "0x%llx" : "%lld", value);
}

char *group_result_text(const struct group *group)
{
	struct buf text = { 0 };

	if (group->error)
		text_error(&text, group->error);
	else if (group->has_value)
		text_value(&text, group->lowest);
	else
		buf_str(&text, "void");
	if (group->highest != group->lowest) {
		buf_str(&text, " to ");
		text_value(&text, group->highest);
	}
	return buf_string(&text);
}

size_t label_width(const struct location *loc)
{
	return strlen(loc->label) + (loc->module && !loc->pid ? strlen(loc->module) + 3 : 0);
}

void text_label(struct buf *buf, const struct location *loc, size_t width)
{
	buf_str(buf, loc->label);
	if (loc->module && !loc->pid)
		buf_printf(buf, " [%s]", loc->module);
	buf_spaces(buf, width - MIN(width, label_width(loc)));
}

void text_end_line(struct output *output, const struct location *loc)
{
	struct buf *buf = &output->buf;

	if (location_line(loc)) {
		buf_spaces(buf, 2);
		output_colour(output, CYAN);
		buf_srcline(buf, loc);
		output_colour(output, PLAIN);
	}
	while (buf->data[buf->len - 1] == ' ')
		buf->len--;
	buf_char(buf, '\n');
}

static void add_time(struct buf *buf, u64 ns)
{
	buf_printf(buf, "  time %llu.%06llu", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC / 1000);
}

void text_task(struct buf *buf, const struct hit *hit)
{
	buf_plain(buf, hit->comm);
	buf_printf(buf, "  pid %u", hit->head.pid);
	if (hit->head.tid != hit->head.pid)
		buf_printf(buf, "  tid %u", hit->head.tid);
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
	add_time(buf, head->time_ns);
	if (hit_is_stepped(hit))
		buf_printf(buf, "  %u steps", hit->stepping.steps);
	buf_char(buf, '\n');

	for (size_t i = 0; i < head->nr_args; i++)
		buf_printf(buf, "%s0x%llx", i ? " " : "  args  ", hit->args[i]);
	if (head->nr_args)
		buf_char(buf, '\n');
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
}

void text_result(struct output *output, struct result result)
{
	text_value(&output->buf, result.value);
	if (!result.error)
		return;
	output_colour(output, RED);
	buf_str(&output->buf, " (");
	text_error(&output->buf, result.error);
	buf_char(&output->buf, ')');
	output_colour(output, PLAIN);
}

static void add_result(struct output *output, const struct hit *hit)
{
	struct result result = hit_result(hit);

	buf_plain(&output->buf, hit->site->probe);
	buf_str(&output->buf, result.has_value ? " returns " : " returns");
	if (result.has_value)
		text_result(output, result);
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
	const struct location *site = locations_get(output->locs, hit->site->addr);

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
		text_label(buf, site, 0);
		output_colour(output, PLAIN);
		text_end_line(output, site);
	}
	if (hit->explanation)
		text_explanation(output, hit);
	buf_char(buf, '\n');
}

static void end_event(struct output *output, u64 time_ns)
{
	if (time_ns)
		add_time(&output->buf, time_ns);
	output_colour(output, PLAIN);
	buf_str(&output->buf, "\n\n");
}

void text_loss(struct output *output, const struct loss *loss)
{
	output_colour(output, RED);
	buf_printf(&output->buf, "lost %llu hit%s", loss->count, plural(loss->count));
	if (loss->cpu != UNKNOWN_CPU)
		buf_printf(&output->buf, "  cpu %u", loss->cpu);
	end_event(output, loss->time_ns);
}

void text_detach(struct output *output, const struct detach *detach)
{
	const struct site *site = &output->trace->sites.at[detach->site];
	const char *label = locations_get(output->locs, site->addr)->label;
	struct buf *buf = &output->buf;

	output_colour(output, RED);
	buf_str(buf, "detached ");
	buf_plain(buf, site->probe);
	if (!starts_with(label, site->probe))
		buf_printf(buf, " at %s", label);
	buf_str(buf, ": ");
	buf_plain(buf, detach->text);
	end_event(output, detach->time_ns);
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
