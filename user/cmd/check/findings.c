// SPDX-License-Identifier: GPL-2.0
/* The findings of --check, as text or JSON. */
#include <stdarg.h>
#include <stdio.h>

#include "base/say.h"
#include "cmd/check/check.h"
#include "model/names.h"

#define NAME_WIDTH   15
#define STATUS_WIDTH 9

static const char *const status_names[] = { "ok", "warning", "unknown", "failed" };

static bool is_json(const struct check *check)
{
	return check->output.options->format == FORMAT_JSON;
}

static void json_member(struct buf *buf, const char *name, const char *value)
{
	buf_printf(buf, ",\"%s\":", name);
	buf_json(buf, value);
}

void field_string(struct check *check, const char *name, const char *value)
{
	json_member(&check->fields, name, value);
}

void field_number(struct check *check, const char *name, long value)
{
	buf_printf(&check->fields, ",\"%s\":%ld", name, value);
}

void field_bool(struct check *check, const char *name, bool value)
{
	buf_printf(&check->fields, ",\"%s\":%s", name, value ? "true" : "false");
}

/* Cuts the first line off a message, and returns it without its indent. */
static char *take_line(char **message)
{
	char *line = strsep(message, "\n");

	return line + strspn(line, " ");
}

static void json_finding(struct check *check, const char *name, enum status status, char *message)
{
	struct buf *buf = &check->output.buf, remedy = { 0 };

	buf_printf(buf, "{\"type\":\"check\",\"name\":\"%s\",\"status\":\"%s\"", name,
		   status_names[status]);
	json_member(buf, "text", take_line(&message));
	while (message)
		buf_printf(&remedy, "%s%s", remedy.len ? "; " : "", take_line(&message));
	if (remedy.len)
		json_member(buf, "remedy", buf_string(&remedy));
	buf_printf(buf, "%s}\n", buf_string(&check->fields));
	buf_free(&remedy);
}

static void text_finding(struct output *output, const char *name, enum status status, char *message)
{
	static const enum colour colours[] = { PLAIN, BOLD, BOLD, RED };

	buf_printf(&output->buf, "%-*s", NAME_WIDTH, name);
	output_colour(output, colours[status]);
	buf_printf(&output->buf, "%-*s", STATUS_WIDTH, status_names[status]);
	output_colour(output, PLAIN);
	while (message) {
		buf_plain(&output->buf, take_line(&message));
		buf_char(&output->buf, '\n');
		if (message)
			buf_spaces(&output->buf, NAME_WIDTH + STATUS_WIDTH + 2);
	}
}

void finding(struct check *check, const char *name, enum status status, const char *format, ...)
{
	char *message;
	va_list args;

	va_start(args, format);
	if (vasprintf(&message, format, args) < 0)
		die("out of memory");
	va_end(args);

	if (is_json(check))
		json_finding(check, name, status, message);
	else
		text_finding(&check->output, name, status, message);
	if (status == STATUS_FAILED && !ends_with(buf_string(&check->failed), name))
		buf_printf(&check->failed, "%s%s", check->failed.len ? ", " : "", name);
	check->fields.len = 0;
	output_flush(&check->output);
	free(message);
}

static const char *at_name(const struct trial *trial)
{
	static const char *const names[] = { "entry", "offset", "return" };

	return names[trial->at];
}

static const char *filter_name(const struct trial *trial)
{
	return trial->branch & BRANCH_ANY ? "any" : "cond";
}

static void json_trial(struct buf *buf, const struct trial *trial)
{
	buf_printf(
		buf,
		"{\"type\":\"selftest\",\"at\":\"%s\",\"attach\":\"%s\",\"branch\":\"%s\",\"cpus\":[",
		at_name(trial), route_name(trial->route), filter_name(trial));
	for (size_t i = 0; i < trial->results.len; i++) {
		const struct lbrcap_selftest *result = &trial->results.at[i];

		buf_printf(buf, "%s{\"cpu\":%u,\"result\":\"%s\",\"wasted\":%u,\"kept\":%u}",
			   i ? "," : "", result->cpu, result_name(result), result->wasted,
			   result->kept);
	}
	buf_str(buf, "]}\n");
}

static bool are_alike(const struct lbrcap_selftest *a, const struct lbrcap_selftest *b)
{
	return a->wasted == b->wasted && a->kept == b->kept &&
	       strcmp(result_name(a), result_name(b)) == 0;
}

/* Adds the CPUs with a result like @model, as in "0,4-7". */
static void text_cpus(struct buf *buf, const struct trial *trial,
		      const struct lbrcap_selftest *model)
{
	const struct lbrcap_selftest *end = trial->results.at + trial->results.len, *last;

	for (const struct lbrcap_selftest *first = model; first < end; first = last + 1) {
		last = first;
		if (!are_alike(first, model))
			continue;
		while (last + 1 < end && last[1].cpu == last->cpu + 1 && are_alike(last + 1, model))
			last++;
		buf_printf(buf, "%s%u", first == model ? "" : ",", first->cpu);
		if (last != first)
			buf_printf(buf, "-%u", last->cpu);
	}
}

/* A row for each different result. */
static void text_trial(struct buf *buf, const struct trial *trial)
{
	for (size_t i = 0; i < trial->results.len; i++) {
		const struct lbrcap_selftest *result = &trial->results.at[i];
		const struct lbrcap_selftest *first = trial->results.at;

		while (!are_alike(first, result))
			first++;
		if (first != result)
			continue;
		buf_printf(buf, "  %-6s  %-10s  %-6s  %-9s  %6u  %4u  ", at_name(trial),
			   route_name(trial->route), filter_name(trial), result_name(result),
			   result->wasted, result->kept);
		text_cpus(buf, trial, result);
		buf_char(buf, '\n');
	}
}

void print_trials(struct check *check)
{
	struct buf *buf = &check->output.buf;
	bool has_table = check->trials.len && !is_json(check);

	if (has_table)
		buf_str(buf, "\n  at      attach      branch  result     wasted  kept  CPUs\n");
	for (size_t i = 0; i < check->trials.len; i++)
		if (!check->trials.at[i].refusal)
			(has_table ? text_trial : json_trial)(buf, &check->trials.at[i]);
	if (has_table)
		buf_char(buf, '\n');
}

void print_verdict(struct check *check, enum status status, const char *text)
{
	struct buf *buf = &check->output.buf;

	if (is_json(check)) {
		buf_printf(buf, "{\"type\":\"verdict\",\"status\":\"%s\"", status_names[status]);
		json_member(buf, "text", text);
		buf_str(buf, "}\n");
	} else {
		buf_printf(buf, "\n%s\n", text);
	}
}
