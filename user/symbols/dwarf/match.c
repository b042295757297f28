// SPDX-License-Identifier: GPL-2.0
/*
 * With no build ID, a file is taken for the code that ran if it has each function that is known by
 * name, with the same size and at the same distance from the others. vmlinux has its release too.
 */
#include "symbols/dwarf/dies.h"

struct matching {
	struct debuginfo *debuginfo;
	Dwfl_Module *module;
	struct table starts; /* the values of all symbols */
};

static Elf_Scn *section_at(const struct matching *matching, Dwarf_Addr addr, GElf_Shdr *header)
{
	Dwarf_Addr bias;
	Elf_Scn *section = dwfl_module_address_section(matching->module, &addr, &bias);

	return section && gelf_getshdr(section, header) ? section : NULL;
}

/* The kernel takes a function's size to be the distance to the next symbol, even one within it. */
static bool fits(struct matching *matching, const GElf_Sym *own, const struct symbol *ran)
{
	u64 end = own->st_value + ran->size, live;
	GElf_Shdr header;

	if (!section_at(matching, own->st_value, &header) ||
	    !(table_get(&matching->starts, end) || end >= header.sh_addr + header.sh_size))
		return false;
	live = to_live(matching->debuginfo, own->st_value);
	if (!live)
		*vector_add(&matching->debuginfo->relocations) = (struct relocation){
			header.sh_addr, ran->addr - (own->st_value - header.sh_addr), header.sh_size
		};
	return !live || live == ran->addr;
}

/* A file with only the debug information has no data, and so no banner. */
static bool has_release(const struct matching *matching, u64 banner, const char *release)
{
	AUTO_FREE char *wanted = xprintf("Linux version %s ", release);
	GElf_Shdr header = { 0 };
	Elf_Data *data = elf_getdata(section_at(matching, banner, &header), NULL);

	return !data || !data->d_buf || banner - header.sh_addr + strlen(wanted) > data->d_size ||
	       starts_with((char *)data->d_buf + (banner - header.sh_addr), wanted);
}

struct candidate {
	u64 hash; /* of its name */
	GElf_Sym symbol;
};
NAMED_VECTOR(candidates, struct candidate);

/* Of the functions that share a name, any will do. But only a unique one may place its section. */
static bool has_all(struct matching *matching, const struct candidates *all,
		    const struct symtab *symtab, const char *image, bool is_unique)
{
	vector_for_each(ran, &symtab->symbols) {
		u64 hash = hash_string(symbol_name(symtab, ran));
		size_t first = vector_count_below(all, hash),
		       end = vector_count_below(all, hash + 1);
		bool is_found = false;

		if (strcmp(symbol_module(symtab, ran), image) != 0 ||
		    (end - first <= 1) != is_unique)
			continue;
		for (size_t i = first; i < end && i < all->len && !is_found; i++)
			is_found = (is_unique ||
				    to_live(matching->debuginfo, all->at[i].symbol.st_value)) &&
				   fits(matching, &all->at[i].symbol, ran);
		if (!is_found)
			return false;
	}
	return true;
}

bool match_symbols(struct debuginfo *debuginfo, Dwfl_Module *module, const struct kernel *kernel,
		   const char *image)
{
	struct matching matching = { debuginfo, module };
	AUTO_FREE struct candidates all = { 0 };
	bool matches = true;

	for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym(module, i, &symbol, NULL);

		if (!name || !*name)
			continue;
		table_mark(&matching.starts, symbol.st_value);
		*vector_add(&all) = (struct candidate){ hash_string(name), symbol };
		if (strcmp(name, "linux_banner") == 0)
			matches = has_release(&matching, symbol.st_value, kernel->release);
	}
	vector_sort(&all, by_key);
	matches = matches && has_all(&matching, &all, &kernel->symtab, image, true) &&
		  has_all(&matching, &all, &kernel->symtab, image, false);
	table_drop(&matching.starts);
	return matches;
}
