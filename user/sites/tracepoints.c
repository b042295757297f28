// SPDX-License-Identifier: GPL-2.0
/*
 * tracefs knows the systems, but some of its events are no tracepoints. kallsyms has all that are,
 * unless the kernel was built without its variables.
 */
#include <fnmatch.h>

#include "base/io.h"
#include "base/say.h"
#include "base/table.h"
#include "sites/tracepoints.h"

#define PREFIX "__tracepoint_"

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

static const char *tracepoint_of(const struct symtab *symtab, const struct symbol *variable)
{
	const char *name = symbol_name(symtab, variable);

	return starts_with(name, PREFIX) && !starts_with(name, PREFIX "ptr_") ?
		       name + strlen(PREFIX) :
		       NULL;
}

/* Marks the names of all events in @listed. */
static void add_events(struct search *search, const struct symtab *symtab, char *events,
		       struct table *listed)
{
	AUTO_DROP struct table real = { 0 };

	vector_for_each(variable, &symtab->variables)
		if (tracepoint_of(symtab, variable))
			table_mark(&real, hash_string(tracepoint_of(symtab, variable)));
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

	search.system = separator ? copy : NULL;
	search.name = separator ? separator + 1 : copy;
	if (separator)
		*separator = '\0';
	if (!events && separator && search.is_glob)
		die("only tracefs knows the system in '%s', and it can't be read\n"
		    "  as root, run 'mount -t tracefs nodev /sys/kernel/tracing', or leave out the system",
		    pattern);
	add_events(&search, symtab, events, &listed);
	/* Some have no event, and so no system. */
	for (size_t i = 0; (!separator || !events) && i < symtab->variables.len; i++) {
		const char *name = tracepoint_of(symtab, &symtab->variables.at[i]);

		if (name && !fnmatch(search.name, name, 0) &&
		    !table_get(&listed, hash_string(name)))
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
