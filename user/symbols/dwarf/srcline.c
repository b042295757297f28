// SPDX-License-Identifier: GPL-2.0
/* From an address to its source line. */
#include <dwarf.h>

#include "symbols/dwarf/dies.h"

u64 to_live(const struct debuginfo *debuginfo, u64 addr)
{
	vector_for_each(text, &debuginfo->relocations)
		if (addr - text->dwarf < text->size)
			return addr - text->dwarf + text->live;
	return 0;
}

const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

Dwarf_Die *find_unit(struct debuginfo *debuginfo, u64 *addr)
{
	const struct relocation *text = debuginfo->relocations.at;
	const struct unit_range *ranges = debuginfo->ranges.at;
	size_t below;

	while (*addr - text->live >= text->size)
		if (++text == debuginfo->relocations.at + debuginfo->relocations.len)
			return NULL;
	*addr += text->dwarf - text->live;
	below = vector_count_below(&debuginfo->ranges, *addr + 1);
	return below && *addr < ranges[below - 1].end ?
		       &debuginfo->units.at[ranges[below - 1].unit] :
		       NULL;
}

bool is_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block;
}

size_t find_functions(Dwarf_Die *unit, u64 addr, Dwarf_Die *functions)
{
	size_t count = 0;
	Dwarf_Die die;
	int end = dwarf_child(unit, &die);

	while (!end && count < MAX_NESTING) {
		int tag = dwarf_tag(&die);

		if (!is_scope(tag) || dwarf_haspc(&die, addr) != 1) {
			end = dwarf_siblingof(&die, &die);
			continue;
		}
		if (tag != DW_TAG_lexical_block)
			functions[count++] = die;
		end = dwarf_child(&die, &die);
	}
	return count;
}

static const char *skip_folder(const char *path, const char *folder)
{
	size_t len = folder ? strlen(folder) : 0;

	if (len && starts_with(path, folder) && (path[len] == '/' || folder[len - 1] == '/'))
		path += len;
	else if (*path == '/')
		return path;
	while (*path == '/' || starts_with(path, "./"))
		path++;
	return path;
}

/* Names the file from the top of the kernel's source, wherever that was built. */
static char *line_text(const struct debuginfo *debuginfo, Dwarf_Die *unit, const char *file,
		       int line)
{
	if (!file || !line)
		return NULL;
	file = skip_folder(file, string_of(unit, DW_AT_comp_dir));
	return xprintf("%s:%d", skip_folder(file, debuginfo->source_root), line);
}

/* Each unit numbers its files, and an entry may be a copy of one in another unit. */
const char *file_of(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Die unit;
	size_t count;

	if (!dwarf_attr_integrate(die, attribute, &found) ||
	    !dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count))
		return NULL;
	return dwarf_filesrc(files, number_of(die, attribute), NULL, NULL);
}

bool is_own_part(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inlined_subroutine &&
	       number_of(die, DW_AT_call_line) == number_of(die, DW_AT_decl_line) &&
	       strcmp(basename(file_of(die, DW_AT_call_file) ?: ""),
		      basename(file_of(die, DW_AT_decl_file) ?: "")) == 0;
}

void debuginfo_srcline(struct debuginfo *debuginfo, u64 addr, struct srcline *srcline)
{
	Dwarf_Die *unit = find_unit(debuginfo, &addr), functions[MAX_NESTING];
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, addr) : NULL;
	struct frame frame = { 0 };
	int line;

	if (!row || dwarf_lineno(row, &line))
		return;
	frame.line = line_text(debuginfo, unit, dwarf_linesrc(row, NULL, NULL), line);
	for (size_t i = find_functions(unit, addr, functions); frame.line && i-- > 1;) {
		const char *name = string_of(&functions[i], DW_AT_name);

		if (is_own_part(&functions[i]))
			continue;
		frame.function = xstrdup(name ? name : "?");
		*vector_add(srcline) = frame;
		frame.line = line_text(debuginfo, unit, file_of(&functions[i], DW_AT_call_file),
				       (int)number_of(&functions[i], DW_AT_call_line));
	}
	frame.function = NULL;
	if (frame.line)
		*vector_add(srcline) = frame;
}
