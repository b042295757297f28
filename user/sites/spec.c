// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "sites/paste.h"
#include "sites/spec.h"

#define NO_NAME "that is no function's name; give one --func for each function"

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
		char *size = strchr(offset, '/'); /* as in an oops's "name+0x1c/0x90" */

		*offset++ = '\0';
		if (size) {
			*size++ = '\0';
			if (!parse_number(size, &spec->size))
				return "the function's size isn't a number, such as 0x90";
		}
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
			return NO_NAME;
	if (strpbrk(spec->name, "*?[")) {
		if (offset)
			return "a glob can't have an offset";
		spec->kind = SPEC_GLOB;
	}
	return NULL;
}

/* The kernel spells every module's name with underscores. */
static char *module_name(const char *text, size_t len)
{
	char *name = xstrndup(text, len);

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

static const char *parse_typed(struct spec *spec, const char *text)
{
	const char *first = strchr(text, ':'), *last = strrchr(text, ':');
	bool is_line = last && consists_of(last + 1, DIGITS);

	if (!first && strncasecmp(text, "0x", 2) == 0) {
		spec->kind = SPEC_ADDRESS;
		return parse_number(text, &spec->number) ? NULL : "that is no 64-bit address";
	}
	if (first && !(is_line && first == last)) {
		spec->module = module_name(text, first - text);
		if (!*spec->module)
			return "the module's name is missing";
		if (strchr(spec->module, '/') || ends_with(spec->module, ".c"))
			return "a file's colon is followed by a line number";
		text = first + 1;
	}
	return is_line ? parse_line(spec, text, last) : parse_function(spec, text);
}

static const char *add_pasted(struct spec *spec, const struct pasted *pasted)
{
	if (pasted->module) {
		AUTO_FREE char *typed = spec->module;

		spec->module = module_name(pasted->module, strlen(pasted->module));
		if (typed && strcmp(typed, spec->module) != 0)
			return "it names two modules";
	}
	spec->build_id = xstrdup(pasted->build_id);
	spec->seen_at = pasted->address;
	if (spec->kind == SPEC_NAME && spec->seen_at) {
		spec->kind = SPEC_OFFSET;
		spec->lacks_offset = !pasted->is_symbol;
	}
	return NULL;
}

const char *spec_parse(struct spec *spec, const char *text)
{
	const char *problem = NO_NAME;
	struct pasted pasted;

	*spec = (struct spec){ text };
	if (pasted_parse(&pasted, text))
		problem = parse_typed(spec, pasted.spec) ?: add_pasted(spec, &pasted);
	pasted_free(&pasted);
	return problem;
}

void spec_free(struct spec *spec)
{
	free(spec->module);
	free(spec->name);
	free(spec->build_id);
}
