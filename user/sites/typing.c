// SPDX-License-Identifier: GPL-2.0
#include "base/say.h"
#include "model/syscalls.h"
#include "sites/prototype.h"
#include "sites/typing.h"
#include "where/compile.h"

struct typing {
	const struct site_query *query;
	struct prototypes prototypes;
	char *problem; /* of --where, at the first site that it doesn't fit */
	size_t nr_unfit, nr_fit;
};

static enum form form_of(struct type type)
{
	struct type_node node = type_resolve(&type);

	if (node.kind == TYPE_INT || node.kind == TYPE_ENUM)
		return node.is_signed ? FORM_SIGNED : FORM_UNSIGNED;
	if (node.kind == TYPE_BOOL)
		return FORM_BOOL;
	return type_is_string(type) ? FORM_STRING : FORM_RAW;
}

/* Returns whether the function can return an error. */
static bool add_result(struct site *site, struct type type, bool must_fail)
{
	struct type_node node = type_resolve(&type);

	if (node.kind == TYPE_VOID)
		site->result = RESULT_VOID;
	else if (node.size <= sizeof(u64) && !(node.size & (node.size - 1)))
		site->result = node.size;
	/* Errors travel in enumerations, and in an unsigned int if the user looks for them there.
	 */
	if (node.kind == TYPE_INT && !(must_fail && node.size == sizeof(u32)))
		site->result_form = form_of(type);
	return site->result == RESULT_UNKNOWN || site->result == 4 || site->result == 8;
}

static void add_params(struct site *site, const struct prototype *prototype)
{
	for (size_t i = 0; i < prototype->nr_params; i++) {
		struct type type = prototype->params[i].type;
		struct param *param = vector_add(&site->params);
		AUTO_FREE char *name = type_name(type);

		*param = (struct param){ plain_copy(prototype->params[i].name), plain_copy(name) };
		param->size = type_resolve(&type).size;
		param->form = form_of(type);
	}
}

static struct scope scope_of(const struct site *site, const struct prototype *prototype)
{
	const char *letters = site->is_syscall ? syscall_args(site->probe) : "";
	struct scope scope = { .no_names = prototype->no_names };

	for (size_t i = 0; i < prototype->nr_params; i++)
		scope.args[i] =
			(struct input){ prototype->params[i].name, prototype->params[i].type };
	for (size_t i = 0; letters[i]; i++)
		if (letters[i] == 'd' || letters[i] == 'l')
			scope.args[i] = (struct input){ .size = letters[i] == 'd' ? 4 : 8,
							.form = FORM_SIGNED };
	if (site->at == AT_INLINE)
		scope.no_args = "an inlined copy has its arguments in any registers, or none";
	if (site_is_watch(site)) {
		scope.no_args = "a watch has only a 'value'";
		scope.value = (struct input){ "value", .size = site->watch_size };
	} else if (site->at == AT_RETURN && site->result != RESULT_VOID) {
		scope.value = (struct input){ "retval", prototype->result, .form = FORM_SIGNED };
	}
	return scope;
}

static bool add_condition(struct typing *typing, struct site *site,
			  const struct prototype *prototype)
{
	struct scope scope = scope_of(site, prototype);
	AUTO_FREE char *problem = where_compile(&typing->query->where, &scope, &site->condition);

	if (problem && !typing->problem)
		typing->problem =
			xprintf("at %s%s: %s", site->at == AT_INLINE ? "an inlined copy of " : "",
				site->probe, problem);
	++*(problem ? &typing->nr_unfit : &typing->nr_fit);
	return !problem;
}

/* Returns whether the site stays. */
static bool add_types(struct typing *typing, struct site *site)
{
	const struct site_query *query = typing->query;
	struct prototype prototype;

	if (site->at != AT_RETURN && !query->wants_params && !query->where.root)
		return true;
	prototype = prototype_of(&typing->prototypes, site);
	if (site->at == AT_RETURN && prototype.has_result &&
	    !add_result(site, prototype.result, query->must_fail) && query->must_fail) {
		if (!site->is_from_glob)
			say("skipping %s: as compiled, its result is no int, long or pointer, so it has no errno",
			    site->probe);
		return false;
	}
	if (query->wants_params)
		add_params(site, &prototype);
	return !query->where.root || add_condition(typing, site, &prototype);
}

void sites_add_types(struct trace *trace, struct kernel *kernel, const struct site_query *query)
{
	struct typing typing = { query, { kernel } };
	size_t kept = 0;

	vector_for_each(site, &trace->sites) {
		if (add_types(&typing, site))
			trace->sites.at[kept++] = *site;
		else
			site_free(site);
	}
	trace->sites.len = kept;
	prototypes_free(&typing.prototypes);
	if (typing.problem && !typing.nr_fit)
		die_usage("--where %s", typing.problem);
	if (typing.problem)
		say("skipping %zu site%s that --where doesn't fit, as %s", typing.nr_unfit,
		    plural(typing.nr_unfit), typing.problem);
	free(typing.problem);
}
