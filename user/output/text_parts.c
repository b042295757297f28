// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "model/names.h"
#include "output/text_parts.h"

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

void text_time(struct output *output, u64 ns)
{
	bool is_wall = output->shows_wall_clock && output->trace->boot_time_ns;
	char date[64];
	time_t seconds;
	struct tm local;

	ns += is_wall ? output->trace->boot_time_ns : 0;
	seconds = (time_t)(ns / NSEC_PER_SEC);
	if (is_wall && localtime_r(&seconds, &local) &&
	    strftime(date, sizeof(date), "%F %T", &local))
		buf_printf(&output->buf, "  time %s", date);
	else
		buf_printf(&output->buf, "  time %llu", ns / NSEC_PER_SEC);
	buf_printf(&output->buf, ".%06llu", ns % NSEC_PER_SEC / 1000);
}

void text_task(struct buf *buf, const struct hit *hit)
{
	buf_plain(buf, hit->comm);
	buf_printf(buf, "  pid %u", hit->head.pid);
	if (hit->head.tid != hit->head.pid)
		buf_printf(buf, "  tid %u", hit->head.tid);
}

void text_result(struct output *output, struct result result)
{
	if (result.is_huge)
		buf_hex(&output->buf, result.value);
	else
		text_value(&output->buf, result.value);
	if (!result.error)
		return;
	output_colour(output, RED);
	buf_str(&output->buf, " (");
	text_error(&output->buf, result.error);
	buf_char(&output->buf, ')');
	output_colour(output, PLAIN);
}

static void end_event(struct output *output, u64 time_ns)
{
	if (time_ns)
		text_time(output, time_ns);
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
	if (site_is_code(site) && !starts_with(label, site->probe))
		buf_printf(buf, " at %s", label);
	buf_str(buf, ": ");
	buf_plain(buf, detach->text);
	end_event(output, detach->time_ns);
}
