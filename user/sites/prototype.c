// SPDX-License-Identifier: GPL-2.0
#include "sites/clones.h"
#include "sites/prototype.h"
#include "symbols/btf.h"

#define NO_TYPES "no types were found for it in BTF or debug information; " GET_DEBUGINFO

static struct symbol namesakes; /* stands for several functions of one name */
static struct types no_btf;

/* A clone may be of another file's function, which BTF then describes under the same name. */
static void index_functions(struct prototypes *prototypes)
{
	struct symtab *symtab = &prototypes->kernel->symtab;

	vector_for_each(symbol, &symtab->symbols) {
		const char *name = symbol_name(symtab, symbol);
		size_t stem = name_stem(name);
		u64 hash = hash_bytes(name, stem);

		if (name[stem] &&
		    (starts_with(name + stem, ".cold") || starts_with(name + stem, ".part")))
			continue;
		if (table_put(&prototypes->functions, hash, symbol) || name[stem])
			table_put(&prototypes->functions, hash, &namesakes);
	}
}

/* NULL unless exactly one has that name. */
static const struct symbol *function_named(struct prototypes *prototypes, const char *name)
{
	const struct symbol *symbol;

	if (!prototypes->functions.len)
		index_functions(prototypes);
	symbol = table_get(&prototypes->functions, hash_string(name));
	return symbol == &namesakes ? NULL : symbol;
}

static struct types *btf_of(struct prototypes *prototypes, const char *image, struct types *base)
{
	struct types *types = table_get(&prototypes->btf, hash_string(image));

	if (!types) {
		types = btf_open(image, base) ?: &no_btf;
		table_put(&prototypes->btf, hash_string(image), types);
	}
	return types == &no_btf ? NULL : types;
}

static struct type function_type(struct prototypes *prototypes, const struct symbol *symbol)
{
	const struct symtab *symtab = &prototypes->kernel->symtab;
	const char *name = symbol_name(symtab, symbol), *image = symbol_module(symtab, symbol);
	struct debuginfo *debuginfo = debuginfo_of(prototypes->kernel, symbol);
	struct type described =
		debuginfo ? debuginfo_function(debuginfo, symbol->addr) : (struct type){ 0 };
	struct types *btf;

	if (described.source)
		return described;
	btf = prototypes->kernel->live ? btf_of(prototypes, CORE_IMAGE, NULL) : NULL;
	if (btf && strcmp(image, CORE_IMAGE) != 0)
		btf = btf_of(prototypes, image, btf);
	return btf && function_named(prototypes, name) ? btf_function(btf, name) :
							 (struct type){ 0 };
}

/* Anything else takes two registers, or none, and so moves those that follow it. */
static bool takes_one_register(struct type type)
{
	struct type_node node = type_resolve(&type);

	return node.size && node.size <= sizeof(u64) && node.kind != TYPE_UNKNOWN;
}

static void take_params(struct prototype *prototype, struct type function, size_t first)
{
	AUTO_FREE struct members params = type_members(function);

	prototype->no_names = NULL;
	for (size_t i = first; i < params.len && i - first < LBRCAP_NR_ARGS; i++) {
		if (!params.at[i].name || !takes_one_register(params.at[i].type))
			break;
		prototype->params[prototype->nr_params++] = params.at[i];
	}
}

/* Each of these takes a pointer, and then the tracepoint's arguments. */
static void find_tracepoint(struct prototypes *prototypes, const char *name,
			    struct prototype *prototype)
{
	static const char *const prefixes[] = { "__traceiter_", "trace_event_raw_event_",
						"ftrace_raw_event_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && prototype->no_names; i++) {
		AUTO_FREE char *wanted = xprintf("%s%s", prefixes[i], name);
		const struct symbol *symbol = function_named(prototypes, wanted);
		struct type function =
			symbol ? function_type(prototypes, symbol) : (struct type){ 0 };

		if (function.id)
			take_params(prototype, function, 1);
	}
}

static void find_function(struct prototypes *prototypes, const struct symbol *symbol, bool returns,
			  struct prototype *prototype)
{
	struct kernel *kernel = prototypes->kernel;
	struct type function = function_type(prototypes, symbol), result;

	prototype->has_result = function.id;
	prototype->result = result = type_resolve(&function).next;
	if (strchr(symbol_name(&kernel->symtab, symbol), '.')) {
		prototype->no_names =
			"it is a clone, and the compiler may have dropped or moved its parameters";
		if (returns && function.id &&
		    clone_lacks_result(kernel, debuginfo_of(kernel, symbol), symbol))
			prototype->result.id = 0;
	} else if (function.id && type_resolve(&result).size > 2 * sizeof(u64)) {
		prototype->no_names = "its result's address comes before them";
	} else if (function.id) {
		take_params(prototype, function, 0);
	}
}

struct prototype prototype_of(struct prototypes *prototypes, const struct site *site)
{
	const struct symbol *symbol = symtab_find(&prototypes->kernel->symtab, site->addr);
	struct prototype prototype = { .no_names = NO_TYPES };

	if (site->at == AT_WARN)
		symbol = function_named(prototypes, "__warn") ?:
				 function_named(prototypes, "warn_slowpath_common");
	if (site->at == AT_TRACEPOINT)
		find_tracepoint(prototypes, site_tracepoint(site), &prototype);
	else if (site->is_syscall)
		prototype.no_names = "a system call's arguments have no names";
	else if (site->at == AT_OFFSET || site->at == AT_INLINE || site_is_watch(site))
		prototype.no_names =
			"only at a function's entry are its parameters in those registers";
	else if (symbol)
		find_function(prototypes, symbol, site->at == AT_RETURN, &prototype);
	return prototype;
}

static void close_btf(void *types)
{
	if (types != &no_btf)
		btf_close(types);
}

void prototypes_free(struct prototypes *prototypes)
{
	table_drop(&prototypes->functions);
	table_clear(&prototypes->btf, close_btf);
}
