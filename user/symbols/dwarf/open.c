// SPDX-License-Identifier: GPL-2.0
/* Opens a file as the debug information of an image, and makes sure that it is of the same build.
 */
#include <unistd.h>

#include "base/say.h"
#include "symbols/dwarf/files.h"

const bool have_debuginfo = true;

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_nothing,
	.section_address = dwfl_offline_section_address,
};

static u64 symbol_value(Dwfl_Module *module, const char *wanted)
{
	/* From the end, where the global symbols are. */
	for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym(module, i, &symbol, NULL);

		if (name && strcmp(name, wanted) == 0)
			return symbol.st_value;
	}
	return 0;
}

/* KASLR moves all of vmlinux by one offset, and the loader each section of a module by its own. */
static void relocate(struct debuginfo *debuginfo, const struct image *image, Dwfl_Module *module)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	u64 stext = is_core(image) ? symbol_value(module, "_stext") - bias : 0;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name;
		GElf_Shdr header;
		u64 live = 0;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		name = elf_strptr(elf, names, header.sh_name);
		if (stext - header.sh_addr < header.sh_size && is_core(image))
			live = image->base - (stext - header.sh_addr);
		for (size_t i = 0; name && i < image->sections.len; i++)
			if (strcmp(name, image->sections.at[i].name) == 0)
				live = image->sections.at[i].addr;
		if (live)
			*vector_add(&debuginfo->relocations) =
				(struct relocation){ header.sh_addr, live, header.sh_size };
	}
}

const char no_dwarf[] = "it has no debug information";
const char not_elf[] = "it isn't an ELF file";

static bool has_section(Dwfl_Module *module, const char *wanted)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    strcmp(elf_strptr(elf, names, header.sh_name) ?: "", wanted) == 0)
			return true;
	return false;
}

static const char *load(struct debuginfo *debuginfo, struct kernel *kernel,
			const struct image *image, int fd, const char *path)
{
	Dwfl_Module *module = dwfl_report_offline(debuginfo->dwfl, image->name, image->name, fd);
	const unsigned char *id;
	Dwarf_Addr ignored;
	int id_size;

	if (!module) {
		close(fd);
		return not_elf;
	}
	dwfl_report_end(debuginfo->dwfl, NULL, NULL);
	id_size = dwfl_module_build_id(module, &id, &ignored);
	if (!is_known_by_symbols(kernel, image) &&
	    (id_size != (int)image->build_id_size || memcmp(id, image->build_id, id_size) != 0))
		return "it is from another build: the build IDs differ";
	debuginfo->dwarf = dwfl_module_getdwarf(module, &ignored);
	if (!debuginfo->dwarf && !has_section(module, ".debug_info"))
		return no_dwarf;
	if (!debuginfo->dwarf || has_section(module, ".debug_sup"))
		return "this libdw can't read the form that its DWARF is packed in";
	if (!is_known_by_symbols(kernel, image))
		relocate(debuginfo, image, module);
	else if (!match_symbols(debuginfo, module, kernel, image->name))
		return "it is from another build: its functions aren't those that ran";
	if (!debuginfo->relocations.len)
		return "the kernel hides where that code is loaded";
	return shared_open(debuginfo, kernel, path);
}

static void debuginfo_close(struct debuginfo *debuginfo)
{
	dwfl_end(debuginfo->dwfl);
	shared_close(debuginfo);
	free(debuginfo->shared_units.at);
	free(debuginfo->relocations.at);
	free(debuginfo->type_dies.at);
	table_drop(&debuginfo->type_ids);
	free(debuginfo->units.at);
	free(debuginfo->ranges.at);
	free(debuginfo->source_root);
	free(debuginfo);
}

const char *debuginfo_open(struct kernel *kernel, struct image *image, int fd, const char *path)
{
	struct debuginfo *debuginfo = xzalloc(sizeof(*debuginfo));
	const char *problem, *missing;

	debuginfo->dwfl = dwfl_begin(&callbacks);
	problem = load(debuginfo, kernel, image, fd, path);
	if (problem) {
		debuginfo_close(debuginfo);
		return problem;
	}
	missing = debuginfo_index(debuginfo);
	if (missing)
		say("%s has split DWARF, and %s can't be read: that part has no types or inlined functions\n"
		    "  put the .dwo files back where they were built",
		    path, missing);
	image->debuginfo = debuginfo;
	image->close_debuginfo = debuginfo_close;
	return NULL;
}
