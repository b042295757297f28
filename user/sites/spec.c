// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "sites/spec.h"

static const char *parse_line(struct spec *spec, const char *text, const char *colon)
{
	spec->kind = SPEC_LINE;
	while (starts_with(text, "./"))
		text += 2;
	spec->name = xstrndup(text, colon - text);
	if (!*spec->name)
		return "the file's name is missing";
	if (!parse_number(colon + 1, &spec->number) || !spec->number || spec->number > INT_MAX)
		return "no file has such a line";
	return NULL;
}

static const char *parse_function(struct spec *spec, const char *text)
{
	char *offset;

	spec->name = xstrdup(text);
	offset = strchr(spec->name, '+');
	if (offset) {
		*offset++ = '\0';
		/* An oops prints "name+0x1c/0x90", with the function's size. */
		offset[strcspn(offset, "/")] = '\0';
		if (!parse_number(offset, &spec->number))
			return "the offset isn't a number, such as 0x1c";
		spec->kind = SPEC_OFFSET;
	}
	if (!*spec->name)
		return "the function's name is missing";
	if (strchr(spec->name, '/') || ends_with(spec->name, ".c") || ends_with(spec->name, ".h"))
		return "a file needs a line, as in fs/eventpoll.c:2100";
	for (const char *c = spec->name; *c; c++)
		if (!isalnum((u8)*c) && !strchr("_.$*?[]!^-", *c))
			return "that is no function's name; give one --func for each function";
	if (strpbrk(spec->name, "*?[")) {
		if (offset)
			return "a glob can't have an offset";
		spec->kind = SPEC_GLOB;
	}
	return NULL;
}

const char *spec_parse(struct spec *spec, const char *text)
{
	const char *first = strchr(text, ':'), *last = strrchr(text, ':');
	bool is_line = last && consists_of(last + 1, DIGITS);

	memset(spec, 0, sizeof(*spec));
	spec->text = text;
	if (!first && strncasecmp(text, "0x", 2) == 0) {
		spec->kind = SPEC_ADDRESS;
		return parse_number(text, &spec->number) ? NULL : "that is no 64-bit address";
	}
	if (first && !(is_line && first == last)) {
		spec->module = xstrndup(text, first - text);
		if (!*spec->module)
			return "the module's name is missing";
		if (strchr(spec->module, '/') || ends_with(spec->module, ".c"))
			return "a file's colon is followed by a line number";
		/* The kernel spells every module's name with underscores. */
		for (char *dash; (dash = strchr(spec->module, '-'));)
			*dash = '_';
		text = first + 1;
	}
	return is_line ? parse_line(spec, text, last) : parse_function(spec, text);
}

void spec_free(struct spec *spec)
{
	free(spec->module);
	free(spec->name);
}
