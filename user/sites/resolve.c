// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <unistd.h>

#include "base/io.h"
#include "base/say.h"
#include "symbols/debuginfo.h"
#include "sites/tracepoints.h"
#include "sites/typing.h"
#include "sites/exits.h"
#include "sites/offset.h"
#include "sites/resolve.h"
#include "sites/suggest.h"

struct resolver {
	struct trace *trace;
	struct kernel *kernel;
	const struct site_query *query;
	struct table indexes; /* of the sites plus one, by address */
	const struct spec *spec;
	size_t nr_found, nr_not_entries; /* for this SPEC */
};

/* Takes over the site's name. */
static void add_site(struct resolver *resolver, struct site site)
{
	size_t index = (size_t)table_get(&resolver->indexes, site.addr);

	resolver->nr_found++;
	if (resolver->query->at_return && site.at != AT_ENTRY) {
		resolver->nr_not_entries++;
	} else if (index) {
		resolver->trace->sites.at[index - 1].is_optional &= site.is_optional;
	} else {
		site.at = resolver->query->at_return ? AT_RETURN : site.at;
		*vector_add(&resolver->trace->sites) = site;
		table_put(&resolver->indexes, site.addr, (void *)resolver->trace->sites.len);
		return;
	}
	free(site.probe);
}

static enum site_at kind_at(const struct symtab *symtab, const struct symbol *symbol, u64 addr)
{
	return addr == symbol->addr && is_entry_name(symbol_name(symtab, symbol)) ? AT_ENTRY :
										    AT_OFFSET;
}

static void resolve_address(struct resolver *resolver)
{
	const struct symtab *symtab = &resolver->kernel->symtab;
	struct site site = { .addr = resolver->spec->number };
	const struct symbol *symbol = symtab_find(symtab, site.addr);

	if (symbol) {
		site.at = kind_at(symtab, symbol, site.addr);
		site.probe = xprintf(site.at == AT_ENTRY ? "%s" : "%s+0x%llx",
				     symbol_name(symtab, symbol), site.addr - symbol->addr);
	} else if (symtab->hidden) {
		site.at = resolver->query->at_return ? AT_ENTRY : AT_OFFSET;
		site.probe = xprintf("%#llx", site.addr);
	} else {
		die("%s is in no function of this kernel\n"
		    "  KASLR moves the kernel at each boot: take the address from /proc/kallsyms, or give name+0xOFFSET",
		    resolver->spec->text);
	}
	add_site(resolver, site);
}

static void resolve_offset(struct resolver *resolver)
{
	const struct spec *spec = resolver->spec;
	u64 offset = 0;
	struct symbol *symbol = offset_find(resolver->kernel, spec, &offset);
	struct site site = { 0 };

	if (!symbol)
		return;
	symbol_prefer(symbol);
	site.addr = symbol->addr + offset;
	site.at = kind_at(&resolver->kernel->symtab, symbol, site.addr);
	site.probe = xprintf(spec->seen_at && !offset ? "%s" : "%s+0x%llx", spec->name, offset);
	add_site(resolver, site);
}

static bool matches_glob(const char *pattern, const char *name)
{
	bool matches = fnmatch(pattern, name, 0) == 0;

	if (!matches && name[name_stem(name)]) {
		AUTO_FREE char *stem = xstrndup(name, name_stem(name));

		matches = fnmatch(pattern, stem, 0) == 0;
	}
	return matches;
}

static void resolve_glob(struct resolver *resolver)
{
	const struct spec *spec = resolver->spec;
	size_t literal = strcspn(spec->name, "*?["); /* much cheaper to compare than to match */
	const struct symtab *symtab = &resolver->kernel->symtab;

	vector_for_each(symbol, &symtab->symbols) {
		const char *name = symbol_name(symtab, symbol), *usual;

		if (strncmp(name, spec->name, literal) != 0 || !symbol->size ||
		    !spec_allows_module(spec, symbol_module(symtab, symbol)) ||
		    !matches_glob(spec->name, name) || !is_entry_name(name))
			continue;
		usual = symbol_name(symtab, symtab_find(symtab, symbol->addr));
		if (!is_entry_name(usual)) /* a label such as __sched_text_start, on padding */
			continue;
		add_site(resolver,
			 (struct site){
				 .addr = symbol->addr,
				 .probe = xstrdup(matches_glob(spec->name, usual) ? usual : name),
				 .is_optional = true,
				 .is_from_glob = true });
	}
}

static bool is_copy_of(const char *name, const char *wanted)
{
	return starts_with(name, wanted) &&
	       (!name[strlen(wanted)] || name[strlen(wanted)] == '.') && is_entry_name(name);
}

static bool is_part(const char *name, const char *wanted)
{
	return strstr(name, ".part.") && !strstr(wanted, ".part.");
}

/* Opening a module's file costs time, and nearly always shows it to be stripped. */
static bool is_worth_searching(const struct resolver *resolver, const struct image *image,
			       const struct table *with_symbol)
{
	const struct kernel *kernel = resolver->kernel;

	return spec_allows_module(resolver->spec, image->name) &&
	       (image == kernel->images.at[0] || kernel->images.at[0]->debuginfo ||
		kernel->paths->folders.len || !with_symbol->len ||
		table_get(with_symbol, hash_string(image->name)));
}

static void add_described_copies(struct resolver *resolver, struct image *image, bool may_fetch,
				 struct table *described)
{
	struct debuginfo *debuginfo = debuginfo_get(resolver->kernel, image, may_fetch);
	const struct symtab *symtab = &resolver->kernel->symtab;
	const char *name = resolver->spec->name;
	AUTO_FREE struct copies copies = { 0 };

	if (debuginfo)
		debuginfo_find_function(debuginfo, name, &copies);
	vector_for_each(copy, &copies) {
		const struct symbol *symbol = symtab_find(symtab, copy->addr);

		if (!symbol ||
		    (!copy->inlined && (is_part(symbol_name(symtab, symbol), name) ||
					kind_at(symtab, symbol, copy->addr) != AT_ENTRY)))
			continue;
		table_mark(described, hash_string(image->name));
		add_site(resolver, (struct site){ .addr = copy->addr,
						  .probe = xstrdup(name),
						  .at = copy->inlined ? AT_INLINE : AT_ENTRY,
						  .is_optional = copy->inlined });
	}
}

static void resolve_name(struct resolver *resolver)
{
	struct kernel *kernel = resolver->kernel;
	const struct spec *spec = resolver->spec;
	struct symtab *symtab = &kernel->symtab;
	AUTO_DROP struct table with_symbol = { 0 }, described = { 0 }; /* sets of images */
	AUTO_FREE VECTOR(struct symbol *) symbols = { 0 };

	vector_for_each(symbol, &symtab->symbols) {
		if (*symbol_name(symtab, symbol) == *spec->name && symbol->size &&
		    is_copy_of(symbol_name(symtab, symbol), spec->name) &&
		    spec_allows_module(spec, symbol_module(symtab, symbol))) {
			*vector_add(&symbols) = symbol;
			table_mark(&with_symbol, hash_string(symbol_module(symtab, symbol)));
			symbol_prefer(symbol);
		}
	}
	for (size_t i = 0; i < kernel->images.len; i++) {
		struct image *image = kernel->images.at[i];
		bool may_fetch = spec->module ||
				 table_get(&with_symbol, hash_string(image->name)) ||
				 (i == 0 && !with_symbol.len);

		if (is_worth_searching(resolver, image, &with_symbol))
			add_described_copies(resolver, image, may_fetch, &described);
	}
	for (size_t i = 0; i < symbols.len; i++) {
		bool is_described =
			table_get(&described, hash_string(symbol_module(symtab, symbols.at[i])));

		/* A call that reaches the second part of a function has passed a site already. */
		if (!is_described || !is_part(symbol_name(symtab, symbols.at[i]), spec->name))
			add_site(resolver, (struct site){ .addr = symbols.at[i]->addr,
							  .probe = xstrdup(spec->name),
							  .may_be_inlined = !is_described });
	}
}

static void resolve_line(struct resolver *resolver)
{
	struct kernel *kernel = resolver->kernel;
	const struct spec *spec = resolver->spec;
	AUTO_FREE struct copies copies = { 0 };
	bool has_debuginfo = false;
	int next_line = -1;

	if (!have_debuginfo)
		die("--func %s " NEEDS_LIBDW, spec->text);
	for (size_t i = 0; i < kernel->images.len; i++) {
		struct image *image = kernel->images.at[i];
		struct debuginfo *debuginfo = NULL;
		int next = -1;

		if (spec_allows_module(spec, image->name))
			debuginfo = debuginfo_get(kernel, image, spec->module || i == 0);
		if (debuginfo)
			next = debuginfo_find_line(debuginfo, spec->name, (int)spec->number,
						   &copies);
		has_debuginfo |= debuginfo != NULL;
		next_line = next_line > 0 ? next_line : MAX(next, next_line);
	}
	vector_for_each(it, &copies) {
		u64 addr = it->addr;
		const struct symbol *symbol = symtab_find(&kernel->symtab, addr);

		if (symbol)
			add_site(resolver,
				 (struct site){
					 .addr = addr,
					 .probe = xprintf("%s:%llu", spec->name, spec->number),
					 .at = kind_at(&kernel->symtab, symbol, addr),
					 .is_optional = copies.len > 1 });
	}
	if (resolver->nr_found)
		return;
	if (next_line > 0)
		die("%s has no code\n  the next line that has is %s:%d", spec->text, spec->name,
		    next_line);
	if (next_line == 0)
		die("%s has no code, nor has any later line\n  is your source that of %s?",
		    spec->text, kernel->release);
	die("%s: %s\n  " GET_DEBUGINFO, spec->text,
	    has_debuginfo ? "no such file in the debug information that was found" :
			    "a line needs debug information, and none was found");
}

static NORETURN void die_not_found(const struct resolver *resolver)
{
	const struct kernel *kernel = resolver->kernel;
	const struct spec *spec = resolver->spec;
	struct buf message = { 0 };

	buf_printf(&message, "no function %s'%s' in ", spec->kind == SPEC_GLOB ? "matches " : "",
		   spec->name);
	if (spec->module)
		buf_str(&message, spec->module);
	else
		buf_printf(&message, "this kernel (%s)", kernel->release);

	if (!is_entry_name(spec->name))
		buf_printf(&message,
			   "\n  that is no function's entry; %s+0x0 probes it as an offset",
			   spec->name);
	else if (spec->kind == SPEC_NAME && !have_debuginfo)
		buf_str(&message, "\n  it may be inlined, and finding such copies " NEEDS_LIBDW);
	else if (spec->kind == SPEC_NAME && !kernel->images.at[0]->debuginfo)
		buf_str(&message, "\n  it may be inlined: " GET_DEBUGINFO);
	if (!spec->module)
		buf_str(&message,
			"\n  if it belongs to a module, load that first, or give module:name");
	if (spec->kind != SPEC_GLOB)
		buf_similar_names(&message, &kernel->symtab, spec->name);
	die("%s", buf_string(&message));
}

static NORETURN void die_hidden(const struct symtab *symtab)
{
	long setting = read_number("/proc/sys/kernel/kptr_restrict", 0);

	if (!symtab->symbols.len)
		die("/proc/kallsyms " IS_MASKED);
	if (setting >= 2)
		die("/proc/kallsyms hides its addresses, because kernel.kptr_restrict is %ld\n"
		    "  run 'sysctl kernel.kptr_restrict=1', which shows them to root alone",
		    setting);
	die("/proc/kallsyms hides its addresses from this user\n"
	    "  run lbrcap-read as root, with CAP_SYSLOG, outside any user namespace");
}

static void resolve(struct resolver *resolver, const struct spec *spec)
{
	static void (*const resolvers[])(struct resolver *) = {
		[SPEC_NAME] = resolve_name,	[SPEC_GLOB] = resolve_glob,
		[SPEC_OFFSET] = resolve_offset, [SPEC_ADDRESS] = resolve_address,
		[SPEC_LINE] = resolve_line,
	};

	if (resolver->kernel->symtab.hidden && spec->kind != SPEC_ADDRESS)
		die_hidden(&resolver->kernel->symtab);
	if (spec->module && !kernel_image(resolver->kernel, spec->module))
		die("no module '%s' is loaded\n"
		    "  load it first, or wait for it with --duration or -- COMMAND; the kernel itself is '" CORE_IMAGE
		    "'",
		    spec->module);
	resolver->spec = spec;
	resolver->nr_found = resolver->nr_not_entries = 0;
	resolvers[spec->kind](resolver);
	if (!resolver->nr_found)
		die_not_found(resolver);
	if (resolver->nr_not_entries)
		say("%s: skipping %zu inlined or inner site%s: only a function's entry has a return",
		    spec->text, resolver->nr_not_entries, plural(resolver->nr_not_entries));
}

static void resolve_syscalls(struct resolver *resolver)
{
	AUTO_FREE struct syscall_sites sites = { 0 };

	if (resolver->kernel->symtab.hidden)
		die_hidden(&resolver->kernel->symtab);
	sites = syscall_sites_of(&resolver->kernel->symtab, &resolver->query->syscalls);
	vector_for_each(site, &sites)
		add_site(resolver, *site);
}

static void resolve_others(struct trace *trace, const struct symtab *symtab,
			   const struct site_query *query)
{
	vector_for_each_pointer(pattern, &query->tracepoints)
		tracepoints_add(trace, symtab, pattern);
	vector_for_each(spec, &query->watches) {
		if (spec->name && symtab->hidden)
			die_hidden(symtab);
		*vector_add(&trace->sites) = watch_site(symtab, spec);
	}
	if (query->wants_warnings)
		*vector_add(&trace->sites) = (struct site){ 0, xstrdup("warn"), AT_WARN };
}

void sites_resolve(struct trace *trace, struct kernel *kernel, const struct site_query *query)
{
	struct resolver resolver = { trace, kernel, query };

	if (query->wants_syscalls)
		resolve_syscalls(&resolver);
	vector_for_each(spec, &query->specs)
		resolve(&resolver, spec);
	table_drop(&resolver.indexes);
	resolve_others(trace, &kernel->symtab, query);

	if (trace->sites.len > LBRCAP_MAX_SITES) {
		say("that is %zu sites, and at most %d can be traced\n"
		    "  narrow the glob, or name a module or a source line; --list shows the sites",
		    trace->sites.len, LBRCAP_MAX_SITES);
		if (!query->is_unlimited)
			exit(EXIT_FAILURE);
	} else {
		sites_add_types(trace, kernel, query);
	}
	if (!trace->sites.len)
		die("no site is left\n  leave out --%s, or name the function that calls it",
		    query->must_fail ? "errno" : "return");
}

struct lbrcap_site site_request(const struct site *site, const struct trace *trace,
				struct kernel *kernel, enum lbrcap_route route)
{
	struct lbrcap_site request = { .addr = site->addr };
	const char *problem;

	request.flags = (site->is_optional ? LBRCAP_SITE_OPTIONAL : 0) |
			(site->at == AT_RETURN ? LBRCAP_SITE_RETURN : 0) |
			(site->at == AT_WRITE ? LBRCAP_SITE_WRITE : 0) |
			(site->at == AT_ACCESS ? LBRCAP_SITE_ACCESS : 0) |
			(site->at == AT_WARN ? LBRCAP_SITE_WARN : 0) |
			(site->result == 4 ? LBRCAP_SITE_INT : 0) |
			(site->result == 8 ? LBRCAP_SITE_LONG : 0);
	if (site->is_syscall && syscall_is_wrapped(&kernel->symtab, site->addr))
		request.flags |= LBRCAP_SITE_SYSCALL;
	if (site->at != AT_RETURN)
		return request;
	if (route == LBRCAP_ROUTE_BREAKPOINT) {
		problem = exits_find(kernel, &request);
		if (problem && !site->is_optional)
			die("breakpoints can't catch every return of %s: %s\n  use --attach kprobe or auto",
			    site->probe, problem);
	} else if (route == LBRCAP_ROUTE_AUTO && trace->sites.len <= LBRCAP_MAX_EXITS) {
		exits_find(kernel, &request);
	}
	return request;
}
