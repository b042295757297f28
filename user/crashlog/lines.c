// SPDX-License-Identifier: GPL-2.0
#include "crashlog/lines.h"

#define MAX_LINE 1024 /* as printk() has it */
#define ESCAPE	 '\033'

static bool try(struct log_lines *lines, const char *text)
{
	struct report_line line;
	bool is_whole = report_parse(&line, text);

	if (is_whole)
		lines->take(lines->context, &line);
	return is_whole;
}

static void end_line(struct log_lines *lines)
{
	const char *text = buf_string(&lines->line), *found = strstr(text, REPORT_PREFIX);
	struct buf *broken = &lines->broken;

	if (!found && broken->len) {
		buf_str(broken, text + strspn(text, "> |")); /* as a mail quotes it */
		if (broken->len > MAX_LINE || try(lines, buf_string(broken)))
			broken->len = 0;
	}
	for (; found; found = strstr(found, REPORT_PREFIX)) {
		found += strlen(REPORT_PREFIX);
		broken->len = 0;
		if (!try(lines, found))
			buf_str(broken, found);
	}
	lines->line.len = 0;
}

/* A prefix may be of any length, and one line may hold many, as in JSON. */
static void shorten(struct log_lines *lines)
{
	struct buf *line = &lines->line;
	AUTO_FREE char *tail = xstrdup(buf_string(line) + line->len - MAX_LINE);

	end_line(lines);
	buf_str(line, tail);
}

/* Whatever isn't ASCII is a space at most, and so UTF-16 and a terminal's noise do no harm. */
static void add_byte(struct log_lines *lines, u8 byte)
{
	if (byte == '\n' || byte == '\r') {
		lines->state = PLAIN_TEXT;
		end_line(lines);
	} else if (byte == ESCAPE) {
		lines->state = AFTER_ESCAPE;
	} else if (lines->state) {
		lines->state = (lines->state == AFTER_ESCAPE ? byte == '[' : byte < '@') ?
				       IN_SEQUENCE :
				       PLAIN_TEXT;
	} else if (byte >= ' ' && byte <= '~') {
		buf_char(&lines->line, (char)byte);
	} else if (byte == '\t' || byte == 0xa0) {
		buf_char(&lines->line, ' ');
	}
}

void log_lines_add(struct log_lines *lines, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (data[i])
			add_byte(lines, data[i]);
		if (lines->line.len > 4 * MAX_LINE)
			shorten(lines);
	}
}
