// SPDX-License-Identifier: GPL-2.0
#include <strings.h>
#include <linux/lbrcap.h>

#include "base/say.h"
#include "sites/offset.h"

#define OTHER_BUILD \
	"\n  an offset holds for one build alone: run this on that kernel, or give only the name"

bool spec_allows_module(const struct spec *spec, const char *module)
{
	if (!spec->module)
		return strcmp(module, LBRCAP_GENL_NAME) != 0;
	return strcmp(spec->module, module) == 0;
}

/* Only the kernel knows where a module's last function ends. */
bool spec_allows_size(const struct spec *spec, const struct symtab *symtab,
		      const struct symbol *symbol)
{
	const struct symbol *next = symtab_find(symtab, symbol->addr + symbol->size);

	return !spec->size || spec->size == symbol->size ||
	       (spec->size < symbol->size && symbol->module &&
		!(next && next->module == symbol->module));
}

/* Of the pasted address. If that is from another boot, only its low bits tell. */
static u64 offset_seen(const struct spec *spec, const struct symbol *symbol)
{
	u64 distance = spec->seen_at - symbol->addr;

	return distance < symbol->size ? distance :
					 distance % (symbol->module ? PAGE : KERNEL_ALIGN);
}

static u64 offset_in(const struct spec *spec, const struct symbol *symbol)
{
	return spec->lacks_offset ? offset_seen(spec, symbol) : spec->number;
}

static bool is_as_seen(const struct spec *spec, const struct symbol *symbol)
{
	return symbol->addr + offset_in(spec, symbol) == spec->seen_at;
}

/* NULL if all that the SPEC says holds for this function; or else what doesn't. To be freed. */
static char *misfit(const struct kernel *kernel, const struct spec *spec,
		    const struct symbol *symbol)
{
	u64 offset = offset_in(spec, symbol), moved = spec->seen_at - offset - symbol->addr;

	if (!spec_allows_size(spec, &kernel->symtab, symbol))
		return xprintf(
			"is from another build: %s has %#x bytes in this kernel (%s)" OTHER_BUILD,
			spec->name, symbol->size, kernel->release);
	if (offset >= symbol->size && !spec->lacks_offset)
		return xprintf("is past the end of %s, which has %#x bytes", spec->name,
			       symbol->size);
	if (offset >= symbol->size ||
	    (spec->seen_at && moved % (symbol->module ? PAGE : KERNEL_ALIGN)))
		return xprintf(
			"is from another build: no boot of this kernel (%s) has %s there" OTHER_BUILD,
			kernel->release, spec->name);
	if (spec->lacks_offset && moved && symbol->module && offset + PAGE < symbol->size)
		return xprintf("is from another boot, and has no offset\n  give %s+0xOFFSET",
			       spec->name);
	return NULL;
}

static void check_build_id(struct kernel *kernel, const struct spec *spec)
{
	const struct image *image = spec->build_id ? kernel_image(kernel, spec->module) : NULL;
	AUTO_FREE char *id = image ? hex_string(image->build_id, image->build_id_size) : NULL;

	if (id && *id && strncasecmp(id, spec->build_id, strlen(spec->build_id)) != 0)
		die("'%s' is from another build: %s has the build ID %s here" OTHER_BUILD,
		    spec->text, spec->module, id);
}

struct symbol *offset_find(struct kernel *kernel, const struct spec *spec, u64 *offset)
{
	struct symtab *symtab = &kernel->symtab;
	AUTO_FREE char *problem = NULL;
	struct symbol *found = NULL;
	size_t count = 0;

	check_build_id(kernel, spec);
	vector_for_each(symbol, &symtab->symbols) {
		if (!symbol_is_named(symtab, symbol, spec->name) || !symbol->size ||
		    !spec_allows_module(spec, symbol_module(symtab, symbol)))
			continue;
		free(problem);
		problem = misfit(kernel, spec, symbol);
		if (problem)
			continue;
		found = symbol;
		*offset = offset_in(spec, symbol);
		if (is_as_seen(spec, symbol))
			return symbol;
		count++;
	}
	if (!found && problem)
		die("'%s' %s", spec->text, problem);
	if (count > 1)
		die("'%s' is ambiguous: several functions are named %s\n"
		    "  give module:name or an address; --func %s --list shows them",
		    spec->text, spec->name, spec->name);
	return found;
}
