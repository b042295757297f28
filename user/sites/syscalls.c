// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "base/say.h"
#include "model/syscalls.h"
#include "sites/syscalls.h"

#define WRAPPER "__x64_sys_" /* since Linux 4.17 */
#define PLAIN	"sys_"

static const struct symbol *find_named(const struct symtab *symtab, const char *name)
{
	vector_for_each(symbol, &symtab->symbols)
		if (symbol_is_named(symtab, symbol, name))
			return symbol;
	return NULL;
}

/* People paste a call's name from C, from a stack trace, and from the manual. */
static bool names_call(const char *typed, const char *name, const char *function)
{
	static const char *const prefixes[] = { WRAPPER, PLAIN, "__NR_" };
	size_t len;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncasecmp(typed, prefixes[i], strlen(prefixes[i])) == 0)
			typed += strlen(prefixes[i]);
	len = strcspn(typed, "(");
	return (strlen(name) == len && strncasecmp(typed, name, len) == 0) ||
	       (strlen(function) == len && strncasecmp(typed, function, len) == 0);
}

/* These never return, or return what the interrupted program had in the register. */
static bool has_result(const char *name)
{
	return strcmp(name, "exit") != 0 && strcmp(name, "exit_group") != 0 &&
	       strcmp(name, "rt_sigreturn") != 0 && strcmp(name, "ni_syscall") != 0;
}

struct syscall_sites syscall_sites_of(struct symtab *symtab, const struct syscall_names *names)
{
	bool is_wrapped = find_named(symtab, WRAPPER "read");
	const char *prefix = is_wrapped ? WRAPPER : PLAIN;
	/* The calls that an old kernel was built without are all this one function. */
	const struct symbol *absent = find_named(symtab, PLAIN "ni_syscall");
	AUTO_FREE bool *is_found = xzalloc(names->len + 1);
	struct syscall_sites sites = { 0 };

	vector_for_each(symbol, &symtab->symbols) {
		const char *function = symbol_name(symtab, symbol), *name;
		const struct syscall *known;
		bool is_wanted = false;

		if (*function != *prefix || !starts_with(function, prefix) ||
		    strchr(function, '.') || (absent && symbol->addr == absent->addr))
			continue;
		function += strlen(prefix);
		known = syscall_by_name(function);
		name = known ? known->name : function;
		/* Some calls have older versions, and an old kernel has more with its prefix. */
		if (known ? strcmp(known->function ?: name, function) != 0 : !is_wrapped)
			continue;
		for (size_t i = 0; i < names->len; i++)
			if (names_call(names->at[i], name, function))
				is_wanted = is_found[i] = true;
		if (!is_wanted && (names->len || !has_result(name)))
			continue;
		symbol_prefer(symbol);
		*vector_add(&sites) = (struct site){ symbol->addr,
						     xstrdup(name),
						     AT_ENTRY,
						     sizeof(long),
						     .is_syscall = true,
						     .is_optional = !names->len,
						     .is_from_glob = !names->len };
	}
	for (size_t i = 0; i < names->len; i++)
		if (!is_found[i])
			die("this kernel has no system call '%s'\n"
			    "  give its name as strace prints it, such as openat",
			    names->at[i]);
	return sites;
}

bool syscall_is_wrapped(const struct symtab *symtab, u64 function)
{
	const struct symbol *symbol = symtab_find(symtab, function);

	return symbol && starts_with(symbol_name(symtab, symbol), WRAPPER);
}
