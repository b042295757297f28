// SPDX-License-Identifier: GPL-2.0
/* From addresses to source lines, and from names and lines to addresses. */
#ifdef HAVE_LIBDW
#include <dwarf.h>

#include "debuginfo_private.h"

#define MAX_NESTING  32
#define KNOWN_FOLDER "/arch/x86/" /* at the top of the source */

/* 0 for code that isn't in the running kernel: init text, or what the linker has dropped. */
static u64 to_live(const struct debuginfo *debuginfo, u64 addr)
{
	for (size_t i = 0; i < debuginfo->relocations.len; i++) {
		const struct relocation *text = &debuginfo->relocations.at[i];

		if (addr - text->dwarf < text->size)
			return addr - text->dwarf + text->live;
	}
	return 0;
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct unit_range *)a)->start,
		       ((const struct unit_range *)b)->start);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

/* Not from .debug_aranges, which clang leaves out. */
void debuginfo_index(struct debuginfo *debuginfo)
{

	Dwarf_Off offset = 0, next;
	size_t header;

	for (; !dwarf_nextcu(debuginfo->dwarf, offset, &next, &header, NULL, NULL, NULL);
	     offset = next) {
		Dwarf_Addr base, start, end;
		const char *name;
		Dwarf_Die unit;

		if (!dwarf_offdie(debuginfo->dwarf, offset + header, &unit))
			continue;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;)
			if (start < end && to_live(debuginfo, start))
				*vector_add(&debuginfo->ranges) =
					(struct unit_range){ start, end, debuginfo->units.len };
		*vector_add(&debuginfo->units) = unit;
		name = dwarf_diename(&unit);
		if (!debuginfo->source_root && name && strstr(name, KNOWN_FOLDER))
			debuginfo->source_root =
				xstrndup(name, strstr(name, KNOWN_FOLDER) - name + 1);
	}
	vector_sort(&debuginfo->ranges, by_start);
}

/* Turns @addr into DWARF's, and returns the unit that holds it or NULL. */
static Dwarf_Die *find_unit(struct debuginfo *debuginfo, u64 *addr)
{
	const struct relocation *text = debuginfo->relocations.at;
	const struct unit_range *ranges = debuginfo->ranges.at;
	size_t low = 0, high = debuginfo->ranges.len;

	while (*addr - text->live >= text->size)
		if (++text == debuginfo->relocations.at + debuginfo->relocations.len)
			return NULL;
	*addr += text->dwarf - text->live;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges[middle].start <= *addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low && *addr < ranges[low - 1].end ? &debuginfo->units.at[ranges[low - 1].unit] :
						    NULL;
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block;
}

/* Stores the function around @addr, then those inlined into it there. Returns their number. */
static size_t find_functions(Dwarf_Die *unit, u64 addr, Dwarf_Die *functions)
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

static const char *file_of(Dwarf_Die *unit, Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(unit, &files, &count))
		return NULL;
	return dwarf_filesrc(files, number_of(die, attribute), NULL, NULL);
}

/* gcc splits a function in two, and may inline the second part back: that is no call. */
static bool is_own_part(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inlined_subroutine &&
	       number_of(die, DW_AT_call_line) == number_of(die, DW_AT_decl_line) &&
	       number_of(die, DW_AT_call_file) == number_of(die, DW_AT_decl_file);
}

void debuginfo_source(struct debuginfo *debuginfo, u64 addr, struct source *source)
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
		*vector_add(&source->frames) = frame;
		frame.line =
			line_text(debuginfo, unit, file_of(unit, &functions[i], DW_AT_call_file),
				  (int)number_of(&functions[i], DW_AT_call_line));
	}
	frame.function = NULL;
	if (frame.line)
		*vector_add(&source->frames) = frame;
}

u8 debuginfo_result(struct debuginfo *debuginfo, u64 addr)
{
	Dwarf_Die *unit = find_unit(debuginfo, &addr), functions[MAX_NESTING], type;
	Dwarf_Attribute attribute;

	/* An assembler's function has no type, whatever it returns. */
	if (!unit || dwarf_srclang(unit) == DW_LANG_Mips_Assembler ||
	    !find_functions(unit, addr, functions))
		return RESULT_UNKNOWN;
	if (!dwarf_formref_die(dwarf_attr_integrate(functions, DW_AT_type, &attribute), &type))
		return RESULT_VOID;
	for (int depth = 0; depth < MAX_NESTING; depth++) { /* through typedefs and qualifiers */
		int size = dwarf_tag(&type) == DW_TAG_pointer_type ? 8 : dwarf_bytesize(&type);

		if (size > 0)
			return size <= 8 && !(size & (size - 1)) ? size : RESULT_UNKNOWN;
		if (!dwarf_formref_die(dwarf_attr(&type, DW_AT_type, &attribute), &type))
			break;
	}
	return RESULT_UNKNOWN;
}

static bool is_named(Dwarf_Die *die, const char *wanted)
{
	const char *name = string_of(die, DW_AT_name);

	return name && strcmp(name, wanted) == 0;
}

static void add_copy(struct debuginfo *debuginfo, Dwarf_Die *die, struct copies *copies)
{
	Dwarf_Addr entry, base, end;

	if (dwarf_entrypc(die, &entry) && dwarf_ranges(die, 0, &base, &entry, &end) <= 0)
		return;
	if (to_live(debuginfo, entry))
		*vector_add(&copies->all) =
			(struct copy){ to_live(debuginfo, entry),
				       dwarf_tag(die) == DW_TAG_inlined_subroutine };
}

static void find_copies(struct debuginfo *debuginfo, Dwarf_Die *unit, const char *name,
			struct copies *copies)
{
	Dwarf_Die stack[2 * MAX_NESTING];
	size_t depth = dwarf_child(unit, stack) == 0;

	while (depth) {
		Dwarf_Die die = stack[depth - 1];
		int tag = dwarf_tag(&die);

		if (dwarf_siblingof(&die, &stack[depth - 1]))
			depth--;
		if (!is_scope(tag) || dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		if (tag != DW_TAG_lexical_block && is_named(&die, name) && !is_own_part(&die))
			add_copy(debuginfo, &die, copies);
		if (depth < ARRAY_SIZE(stack) && !dwarf_child(&die, &stack[depth]))
			depth++;
	}
}

/* gcc describes a function at the top of each unit that has a copy, which saves most of a walk. */
static bool may_have_copies(Dwarf_Die *unit, const char *name)
{
	const char *producer = string_of(unit, DW_AT_producer);
	Dwarf_Die die;

	if (!producer || !starts_with(producer, "GNU C"))
		return true;
	for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_subprogram &&
		    !dwarf_hasattr(&die, DW_AT_declaration) && is_named(&die, name))
			return true;
	return false;
}

void debuginfo_find_function(struct debuginfo *debuginfo, const char *name, struct copies *copies)
{
	for (size_t i = 0; i < debuginfo->units.len; i++)
		if (may_have_copies(&debuginfo->units.at[i], name))
			find_copies(debuginfo, &debuginfo->units.at[i], name, copies);
}

/* Whether @path is @file, or ends in a slash and @file. */
static bool is_file(const char *path, const char *file)
{
	return path && ends_with(path, file) &&
	       (strlen(path) == strlen(file) || path[strlen(path) - strlen(file) - 1] == '/');
}

struct line_search {
	const char *file;
	int line, next_line;
	struct table seen; /* the copies of functions that have their site */
	struct copies *copies;
};

/* The rows come by address, so the first for each copy is its lowest. */
static void search_unit(struct debuginfo *debuginfo, Dwarf_Die *unit, struct line_search *search)
{
	Dwarf_Lines *rows;
	size_t count;

	if (dwarf_getsrclines(unit, &rows, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		Dwarf_Die functions[MAX_NESTING];
		bool is_statement, is_end;
		Dwarf_Addr addr;
		size_t depth;
		int line;

		if (!is_file(dwarf_linesrc(row, NULL, NULL), search->file))
			continue;
		search->next_line = MAX(search->next_line, 0);
		if (dwarf_lineno(row, &line) || line < search->line || dwarf_lineaddr(row, &addr) ||
		    dwarf_linebeginstatement(row, &is_statement) || !is_statement ||
		    dwarf_lineendsequence(row, &is_end) || is_end || !to_live(debuginfo, addr))
			continue;
		if (line > search->line) {
			if (!search->next_line || line < search->next_line)
				search->next_line = line;
			continue;
		}
		depth = find_functions(unit, addr, functions);
		/* A statement may begin with the code of a function that it calls. */
		while (depth > 1 &&
		       (is_own_part(&functions[depth - 1]) ||
			!is_file(file_of(unit, &functions[depth - 1], DW_AT_decl_file),
				 search->file) ||
			(int)number_of(&functions[depth - 1], DW_AT_decl_line) > line ||
			(int)number_of(&functions[depth - 1], DW_AT_call_line) == line))
			depth--;
		if (table_mark(&search->seen,
			       dwarf_dieoffset(depth ? &functions[depth - 1] : unit)))
			*vector_add(&search->copies->all) =
				(struct copy){ to_live(debuginfo, addr) };
	}
}

int debuginfo_find_line(struct debuginfo *debuginfo, const char *file, int line,
			struct copies *copies)
{
	struct line_search search = {
		.file = file, .line = line, .next_line = -1, .copies = copies
	};
	bool is_unit = false;

	/* Decoding every line table takes seconds, which only an included file is worth. */
	for (size_t i = 0; i < debuginfo->units.len; i++) {
		if (is_file(dwarf_diename(&debuginfo->units.at[i]), file)) {
			search_unit(debuginfo, &debuginfo->units.at[i], &search);
			is_unit = true;
		}
	}
	for (size_t i = 0; i < debuginfo->units.len && !is_unit; i++)
		search_unit(debuginfo, &debuginfo->units.at[i], &search);
	table_clear(&search.seen, NULL);
	return search.next_line;
}
#endif
