// SPDX-License-Identifier: GPL-2.0
/*
 * From a function's name or a source line to addresses.
 *
 * The compiler may duplicate a block for each way that leads into it. DWARF's tree of functions
 * then names one of the duplicates, but from gcc 8 on the line table marks a statement, and the
 * entry of an inlined function, in each. A call or a line gives its hit only if all have a site.
 */
#include <dwarf.h>

#include "symbols/dwarf/dies.h"

struct statement {
	u64 addr;
	int line, column;
};

NAMED_VECTOR(statements, struct statement); /* by address */

static void find_statements(const struct debuginfo *debuginfo, Dwarf_Die *unit, const char *file,
			    struct statements *statements)
{
	Dwarf_Lines *rows;
	size_t count;

	if (!file || dwarf_getsrclines(unit, &rows, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		bool is_statement, is_end;
		int line, column;
		Dwarf_Addr addr;

		if (!dwarf_linebeginstatement(row, &is_statement) && is_statement &&
		    !dwarf_lineendsequence(row, &is_end) && !is_end &&
		    path_ends_with(dwarf_linesrc(row, NULL, NULL), file) &&
		    !dwarf_lineno(row, &line) && !dwarf_linecol(row, &column) &&
		    !dwarf_lineaddr(row, &addr) && to_live(debuginfo, addr))
			*vector_add(statements) = (struct statement){ addr, line, column };
	}
}

static bool is_from_gcc(Dwarf_Die *unit)
{
	const char *producer = string_of(unit, DW_AT_producer);

	return producer && starts_with(producer, "GNU C");
}

static bool is_named(Dwarf_Die *die, const char *wanted)
{
	const char *name = string_of(die, DW_AT_name);

	return name && strcmp(name, wanted) == 0;
}

struct function_search {
	struct debuginfo *debuginfo;
	const char *name;
	struct copies *copies;

	/* In the unit at hand. */
	Dwarf_Die inlined; /* any such copy */
	struct table entries;
	bool is_split;
};

static void add_copy(struct function_search *search, Dwarf_Die *die)
{
	bool is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine;
	Dwarf_Addr entry, base, end;

	search->is_split |= is_own_part(die);
	if (is_own_part(die) ||
	    (dwarf_entrypc(die, &entry) && dwarf_ranges(die, 0, &base, &entry, &end) <= 0) ||
	    !to_live(search->debuginfo, entry))
		return;
	*vector_add(search->copies) =
		(struct copy){ to_live(search->debuginfo, entry), is_inlined };
	if (is_inlined) {
		search->inlined = *die;
		table_mark(&search->entries, entry);
	}
}

static void walk_unit(struct function_search *search, Dwarf_Die *unit)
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
		if (tag != DW_TAG_lexical_block && is_named(&die, search->name))
			add_copy(search, &die);
		if (depth < ARRAY_SIZE(stack) && !dwarf_child(&die, &stack[depth]))
			depth++;
	}
}

/* An inlined entry is marked with the place of the function's name. So is a second part's. */
static void add_duplicates(struct function_search *search, Dwarf_Die *unit)
{
	int line = (int)number_of(&search->inlined, DW_AT_decl_line);
	int column = (int)number_of(&search->inlined, DW_AT_decl_column);
	const char *file = file_of(&search->inlined, DW_AT_decl_file);
	struct copies *copies = search->copies;
	AUTO_FREE struct statements statements = { 0 };
	size_t before = copies->len, known = 0;
	AUTO_DROP struct table seen = { 0 };

	find_statements(search->debuginfo, unit, file ? basename(file) : NULL, &statements);
	for (size_t i = 0; column && i < statements.len; i++) {
		const struct statement *it = &statements.at[i];
		Dwarf_Die functions[MAX_NESTING];
		size_t depth;

		if (it->line != line || it->column != column || !table_mark(&seen, it->addr))
			continue;
		depth = find_functions(unit, it->addr, functions);
		if (table_get(&search->entries, it->addr))
			known++;
		else if (depth > 1 && is_named(&functions[depth - 1], search->name))
			*vector_add(copies) =
				(struct copy){ to_live(search->debuginfo, it->addr), true };
	}
	/* A copy whose site isn't at its mark would get two. */
	if (known != search->entries.len)
		copies->len = before;
}

static bool describes(Dwarf_Die *unit, const char *name)
{
	Dwarf_Die die;

	for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_subprogram &&
		    !dwarf_hasattr(&die, DW_AT_declaration) && is_named(&die, name))
			return true;
	return false;
}

/*
 * gcc describes a function at the top of each unit that has a copy, which saves most of a walk. But
 * dwz may have moved that into a shared unit.
 */
void debuginfo_find_function(struct debuginfo *debuginfo, const char *name, struct copies *copies)
{
	bool is_shared = false;

	vector_for_each(unit, &debuginfo->shared_units)
		is_shared = is_shared || describes(unit, name);
	vector_for_each(unit, &debuginfo->units) {
		struct function_search search = { debuginfo, name, copies };

		if (is_shared || !is_from_gcc(unit) || describes(unit, name))
			walk_unit(&search, unit);
		if (search.entries.len && !search.is_split && is_from_gcc(unit))
			add_duplicates(&search, unit);
		table_drop(&search.entries);
	}
}

/*
 * The copy of the function that a statement is in. It may begin with a callee's code. As the
 * first or last of an inlined function it may lie in the caller's, and then its neighbours tell.
 */
static u64 copy_around(Dwarf_Die *unit, const struct statements *statements, size_t index,
		       const char *file)
{
	const struct statement *all = statements->at;
	Dwarf_Die functions[MAX_NESTING];
	int line = all[index].line;

	for (size_t next = index; next < statements->len && all[next].line == line; next++) {
		for (size_t i = find_functions(unit, all[next].addr, functions); i--;)
			if (!is_own_part(&functions[i]) &&
			    path_ends_with(file_of(&functions[i], DW_AT_decl_file), file) &&
			    (int)number_of(&functions[i], DW_AT_decl_line) <= line &&
			    (int)number_of(&functions[i], DW_AT_call_line) != line)
				return dwarf_dieoffset(&functions[i]);
	}
	if (index && all[index - 1].line == line)
		return 0; /* the same as the statement before */
	return dwarf_dieoffset(find_functions(unit, all[index].addr, functions) ? functions : unit);
}

/*
 * The column of the line's first statement, if each of its marks is a duplicate; or else 0. The
 * statements of a macro all have the macro's column, and follow each other.
 */
static int duplicated_column(Dwarf_Die *unit, const struct statements *statements, int line)
{
	int column = 0;

	for (size_t i = 0; i < statements->len; i++) {
		const struct statement *it = &statements->at[i];

		if (it->line != line)
			continue;
		if (!it->column || (i && it[-1].line == line && it[-1].column == it->column))
			return 0;
		column = column ? MIN(column, it->column) : it->column;
	}
	return is_from_gcc(unit) ? column : 0;
}

/* Returns @next_line, brought up to date. */
static int search_unit(struct debuginfo *debuginfo, Dwarf_Die *unit, const char *file, int line,
		       int next_line, struct copies *copies)
{
	AUTO_FREE struct statements statements = { 0 };
	AUTO_DROP struct table seen = { 0 };
	int column;

	find_statements(debuginfo, unit, file, &statements);
	column = duplicated_column(unit, &statements, line);
	table_mark(&seen, 0);
	for (size_t i = 0; i < statements.len; i++) {
		const struct statement *it = &statements.at[i];

		next_line = MAX(next_line, 0);
		if (it->line > line && (!next_line || it->line < next_line))
			next_line = it->line;
		if (it->line == line &&
		    (column ? it->column == column :
			      table_mark(&seen, copy_around(unit, &statements, i, file))))
			*vector_add(copies) = (struct copy){ to_live(debuginfo, it->addr) };
	}
	return next_line;
}

int debuginfo_find_line(struct debuginfo *debuginfo, const char *file, int line,
			struct copies *copies)
{
	Dwarf_Die *units = debuginfo->units.at;
	bool is_unit = false;
	int next_line = -1;

	/* Only an included file is worth decoding every line table for. */
	for (size_t i = 0; i < debuginfo->units.len; i++)
		is_unit |= path_ends_with(dwarf_diename(&units[i]), file);
	for (size_t i = 0; i < debuginfo->units.len; i++)
		if (!is_unit || path_ends_with(dwarf_diename(&units[i]), file))
			next_line =
				search_unit(debuginfo, &units[i], file, line, next_line, copies);
	return next_line;
}
