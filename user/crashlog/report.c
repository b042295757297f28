// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "crashlog/report.h"

#define NAME_CHARS  "A-Za-z0-9_.$"
#define HEX_DIGITS  DIGITS "abcdef"
#define KNOWN_FLAGS (2 * LBRCAP_HIT_SHARED - 1)

/* As sscanf(), which then moves on. It has to get to the "%n" that this adds. */
#define scan(text, format, ...)                                       \
	({                                                            \
		int taken_ = 0;                                       \
		sscanf(*(text), format "%n", ##__VA_ARGS__, &taken_); \
		*(text) += taken_;                                    \
		taken_ != 0;                                          \
	})

static bool parse_header(struct report_line *line, const char *text)
{
	struct lbrcap_hit *head = &line->head;
	char kind[8];

	if (!scan(&text, " %7[a-z] : comm", kind))
		return false;
	text += *text == ' ';
	scan(&text, "%15[^,]", head->comm);
	if (!scan(&text,
		  ", pid %u , tid %u , cpu %u , time %llu , kernel %64[" NAME_CHARS
		  "+~^-] , flags %hx , wasted %hhu , branches %hhu ,",
		  &head->pid, &head->tid, &head->cpu, &head->time_ns, line->release, &head->flags,
		  &head->wasted, &head->nr_branches))
		return false;
	head->flags &= KNOWN_FLAGS;
	for (line->at = AT_WARN; line->at <= AT_PANIC; line->at++)
		if (strcmp(kind, site_at_name(line->at)) ==
		    0) /* the release becomes part of a path */
			return head->nr_branches <= LBRCAP_MAX_DEPTH && *line->release != '.';
	return false;
}

/* "name+0x1c/0x90[module]"; or a number, which an old kernel prints as "(null)" if it is 0. */
static bool parse_name(struct logged_place *place, const char **text)
{
	if (scan(text, "(null)") || scan(text, "0x%*[0-9a-f]"))
		return true;
	if (!scan(text, "%255[" NAME_CHARS "]+0x%x/0x%x", place->name, &place->offset,
		  &place->size))
		return false;
	return (**text != '[' || scan(text, "[%63[" NAME_CHARS "-]]", place->module)) &&
	       place->offset <= place->size;
}

static bool parse_address(struct logged_place *place, const char **text)
{
	return strspn(*text, HEX_DIGITS) == 16 && scan(text, "%llx", &place->addr);
}

static bool parse_places(struct report_line *line, const char *text)
{
	struct logged_place *first = &line->places[0], *second = &line->places[1];

	if (scan(&text, "at:")) {
		line->kind = LINE_END;
		return parse_name(first, &text) && scan(&text, "(") &&
		       parse_address(first, &text) && *text == ')';
	}
	line->kind = LINE_BRANCH;
	return scan(&text, "#%2u:", &line->age) && line->age < LBRCAP_MAX_DEPTH &&
	       parse_name(first, &text) && scan(&text, "->") && parse_name(second, &text) &&
	       scan(&text, "(") && parse_address(first, &text) && scan(&text, ",") &&
	       parse_address(second, &text) && *text == ')';
}

bool report_parse(struct report_line *line, const char *text)
{
	AUTO_FREE struct buf tight = { 0 };
	u32 number;

	memset(line, 0, sizeof(*line));
	if (!scan(&text, " %6x.%u", &line->load, &number))
		return false;
	line->id = (u64)line->load << 32 | number;
	if (parse_header(line, text))
		return true;
	for (; *text; text++)
		if (*text != ' ')
			buf_char(&tight, *text);
	return parse_places(line, buf_string(&tight));
}
