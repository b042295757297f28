// SPDX-License-Identifier: GPL-2.0
/* The findings of --check, as text or JSON. */

#include "base/say.h"
#include "cmd/check/check.h"

#define NAME_WIDTH   15
#define STATUS_WIDTH 9

static const char *const status_names[] = { "ok", "warning", "unknown", "failed" };

/* Cuts the first line off a message, and returns it without its indent. */
static char *take_line(char **message)
{
	char *line = strsep(message, "\n");

	return line + strspn(line, " ");
}

static void json_finding(struct check *check, const char *name, enum status status, char *message)
{
	struct buf *buf = &check->output.buf;
	AUTO_FREE struct buf remedy = { 0 };

	json_begin_line(buf, "check");
	json_string(buf, "name", name);
	json_string(buf, "status", status_names[status]);
	json_string(buf, "text", take_line(&message));
	while (message)
		buf_printf(&remedy, "%s%s", remedy.len ? "; " : "", take_line(&message));
	if (remedy.len)
		json_string(buf, "remedy", buf_string(&remedy));
	json_splice(buf, buf_string(&check->fields));
	json_end_line(buf);
}

static void text_finding(struct output *output, const char *name, enum status status, char *message)
{
	static const enum colour colours[] = { PLAIN, BOLD, BOLD, RED };

	buf_printf(&output->buf, "%-*s", NAME_WIDTH, name);
	output_printf(output, colours[status], "%-*s", STATUS_WIDTH, status_names[status]);
	while (message) {
		buf_plain(&output->buf, take_line(&message));
		buf_char(&output->buf, '\n');
		if (message)
			buf_spaces(&output->buf, NAME_WIDTH + STATUS_WIDTH + 2);
	}
}

void finding(struct check *check, const char *name, enum status status, const char *format, ...)
{
	AUTO_FREE char *message = NULL;
	va_list args;

	va_start(args, format);
	message = xvprintf(format, args);
	va_end(args);

	if (check->is_json)
		json_finding(check, name, status, message);
	else
		text_finding(&check->output, name, status, message);
	if (status == STATUS_FAILED && !ends_with(buf_string(&check->failed), name))
		buf_printf(&check->failed, "%s%s", check->failed.len ? ", " : "", name);
	check->fields.len = 0;
	output_flush(&check->output);
}

enum status print_verdict(struct check *check, bool is_tested)
{
	AUTO_FREE char *failure =
		xprintf("lbrcap doesn't work here: see %s", buf_string(&check->failed));
	enum status status = check->failed.len ? STATUS_FAILED :
			     is_tested	       ? STATUS_OK :
						 STATUS_UNKNOWN;
	const char *text = is_tested ? "lbrcap works here" :
				       "nothing has failed, but only the self-test can tell";
	struct buf *buf = &check->output.buf;

	if (status == STATUS_FAILED)
		text = failure;

	if (check->is_json) {
		json_begin_line(buf, "verdict");
		json_string(buf, "status", status_names[status]);
		json_string(buf, "text", text);
		json_end_line(buf);
	} else {
		buf_printf(buf, "\n%s\n", text);
	}
	return status;
}
