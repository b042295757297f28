// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "base/say.h"
#include "sites/offset.h"
#include "sites/recorded.h"

#define MAX_NAMES_SHOWN 8

/* @name may go on with the suffix of a clone, or with an offset. */
static bool names(const char *pattern, const char *name)
{
	AUTO_FREE char *stem = xstrndup(name, strcspn(name, ".+"));

	return fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, stem, 0) == 0;
}

static bool spec_chooses(const struct spec *spec, const struct symtab *symtab,
			 const struct site *site)
{
	const struct symbol *symbol = symtab_find(symtab, site->addr);
	AUTO_FREE char *line = NULL;

	if (!site_is_code(site) || !symbol ||
	    !spec_allows_module(spec, symbol_module(symtab, symbol)))
		return false;
	switch (spec->kind) {
	case SPEC_ADDRESS:
		return site->addr == spec->number;
	case SPEC_OFFSET:
		return symbol_is_named(symtab, symbol, spec->name) &&
		       spec_allows_size(spec, symtab, symbol) &&
		       site->addr ==
			       (spec->lacks_offset ? spec->seen_at : symbol->addr + spec->number);
	case SPEC_LINE:
		line = xprintf("%s:%llu", spec->name, spec->number);
		return path_ends_with(site->probe, line) || path_ends_with(line, site->probe);
	default:
		return (!strchr(site->probe, ':') && names(spec->name, site->probe)) ||
		       (site->at != AT_INLINE && names(spec->name, symbol_name(symtab, symbol)));
	}
}

bool query_chooses_sites(const struct site_query *query)
{
	return query->specs.len || query->syscalls.len || query->tracepoints.len;
}

/* The nth of all that the query names. Sets @text, unless there are no more. */
static bool part_chooses(const struct site_query *query, size_t nth, const struct symtab *symtab,
			 const struct site *site, const char **text)
{
	*text = NULL;
	if (nth < query->specs.len) {
		*text = query->specs.at[nth].text;
		return spec_chooses(&query->specs.at[nth], symtab, site);
	}
	nth -= query->specs.len;
	if (nth < query->syscalls.len) {
		*text = query->syscalls.at[nth];
		return site->is_syscall && fnmatch(*text, site->probe, FNM_CASEFOLD) == 0;
	}
	nth -= query->syscalls.len;
	if (nth >= query->tracepoints.len)
		return false;
	*text = query->tracepoints.at[nth];
	return site->at == AT_TRACEPOINT &&
	       fnmatch(*text, strchr(*text, ':') ? site->probe : site_tracepoint(site), 0) == 0;
}

bool query_chooses(const struct site_query *query, const struct symtab *symtab,
		   const struct site *site)
{
	const char *text = "";

	for (size_t nth = 0; text; nth++)
		if (part_chooses(query, nth, symtab, site, &text))
			return true;
	return !query_chooses_sites(query);
}

static void say_no_site(const char *text, const struct trace *trace, const char *file)
{
	AUTO_FREE struct buf list = { 0 };

	for (size_t i = 0; i < MIN(trace->sites.len, MAX_NAMES_SHOWN); i++)
		buf_printf(&list, "%s%s", i ? ", " : "", trace->sites.at[i].probe);
	say("'%s' is no site of %s\n  it has %s%s", text, file, buf_string(&list),
	    trace->sites.len > MAX_NAMES_SHOWN ? " and more, which --json lists" : "");
}

bool query_fits(const struct site_query *query, const struct symtab *symtab,
		const struct trace *trace, const char *file)
{
	for (size_t nth = 0;; nth++) {
		const char *text = NULL;
		bool is_found = false;

		vector_for_each(site, &trace->sites)
			is_found |= part_chooses(query, nth, symtab, site, &text);
		if (!text)
			return true;
		if (!is_found) {
			say_no_site(text, trace, file);
			return false;
		}
	}
}
