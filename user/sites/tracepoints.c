// SPDX-License-Identifier: GPL-2.0
/*
 * tracefs knows the systems, but some of its events are no tracepoints. kallsyms has all that are,
 * as variables or, since Linux 5.10, as functions.
 */
#include <fnmatch.h>

#include "base/io.h"
#include "base/say.h"
#include "base/table.h"
#include "sites/tracepoints.h"

#define PREFIX		"__tracepoint_"
#define FUNCTION_PREFIX "__traceiter_"

NAMED_VECTOR(names, const char *);

struct search {
	struct trace *trace;
	const char *system, *name; /* patterns; the first may be NULL */
	bool is_glob;
	size_t nr_found;
};

static void add_site(struct search *search, const char *probe)
{
	search->nr_found++;
	vector_for_each(site, &search->trace->sites) {
		if (site->at == AT_TRACEPOINT && strcmp(site->probe, probe) == 0) {
			site->is_optional &= search->is_glob;
			return;
		}
	}
	*vector_add(&search->trace->sites) =
		(struct site){ 0, plain_copy(probe), AT_TRACEPOINT, .is_optional = search->is_glob,
			       .is_from_glob = search->is_glob };
}

/* A kernel may be built without the symbols of its variables. */
static struct names list_tracepoints(const struct symtab *symtab)
{
	struct names names = { 0 };
	bool has_variables = false;

	vector_for_each(variable, &symtab->variables) {
		const char *name = symbol_name(symtab, variable);

		if (starts_with(name, PREFIX) && !starts_with(name, PREFIX "ptr_")) {
			*vector_add(&names) = name + strlen(PREFIX);
			has_variables |= !variable->module;
		}
	}
	vector_for_each(function, &symtab->symbols) {
		const char *name = symbol_name(symtab, function);

		if (!has_variables && !function->module && starts_with(name, FUNCTION_PREFIX))
			*vector_add(&names) = name + strlen(FUNCTION_PREFIX);
	}
	return names;
}

/* Marks the names of all events in @listed. */
static void add_events(struct search *search, const struct names *names, char *events,
		       struct table *listed)
{
	AUTO_DROP struct table real = { 0 };

	vector_for_each(name, names)
		table_mark(&real, hash_string(*name));
	for (const char *line; (line = strsep(&events, "\n"));) {
		AUTO_FREE char *system = xstrndup(line, strcspn(line, ":"));
		const char *name = line + strlen(system) + !!strchr(line, ':');

		if (!*name || strcmp(system, "syscalls") == 0 ||
		    (real.len && !table_get(&real, hash_string(name))))
			continue;
		table_mark(listed, hash_string(name));
		if (!fnmatch(search->system ?: "*", system, 0) && !fnmatch(search->name, name, 0))
			add_site(search, line);
	}
}

void tracepoints_add(struct trace *trace, const struct symtab *symtab, const char *pattern)
{
	AUTO_FREE char *events =
		read_file("/sys/kernel/tracing/available_events", NULL) ?:
			read_file("/sys/kernel/debug/tracing/available_events", NULL);
	AUTO_FREE char *copy = xstrdup(pattern);
	struct search search = { trace, .is_glob = strpbrk(pattern, "*?[") };
	char *separator = strpbrk(copy, ":/");
	AUTO_DROP struct table listed = { 0 };
	AUTO_FREE struct names names = list_tracepoints(symtab);

	search.system = separator ? copy : NULL;
	search.name = separator ? separator + 1 : copy;
	if (separator)
		*separator = '\0';
	if (!events && separator && search.is_glob)
		die("only tracefs knows the system in '%s', and it can't be read\n"
		    "  as root, run 'mount -t tracefs nodev /sys/kernel/tracing', or leave out the system",
		    pattern);
	add_events(&search, &names, events, &listed);
	/* Some have no event, and so no system. */
	for (size_t i = 0; (!separator || !events) && i < names.len; i++) {
		const char *name = names.at[i];

		if (!fnmatch(search.name, name, 0) && !table_get(&listed, hash_string(name)))
			add_site(&search, separator ? pattern : name);
	}
	if (search.nr_found)
		return;
	if (starts_with(search.name, "sys_enter_") || starts_with(search.name, "sys_exit_"))
		die("%s is an event of tracefs, and no tracepoint\n  use --syscall NAME, with --return for its exit",
		    pattern);
	die("no tracepoint %s'%s' in this kernel\n"
	    "  --tracepoint '*' --list shows them all; if it belongs to a module, load that first",
	    search.is_glob ? "matches " : "", pattern);
}
