// SPDX-License-Identifier: GPL-2.0
/* Lists the units of a file, and the code that each covers. */
#include <dwarf.h>
#include <elfutils/version.h>

#include "symbols/dwarf/dies.h"

#define AT_DWO_NAME 0x76 /* old headers have only GNU's forerunner of it */

/* With split DWARF a unit is a skeleton, and its entries are in a .dwo file. */
static bool replace_skeleton(Dwarf_Die *unit)
{
	Dwarf_Die full = { 0 };

#if _ELFUTILS_PREREQ(0, 171)
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, &full, NULL, NULL, NULL);
#endif
	if (full.addr)
		*unit = full;
	return full.addr;
}

/* Not from .debug_aranges, which clang leaves out. Returns the name of a missing .dwo file. */
static const char *add_unit(struct debuginfo *debuginfo, Dwarf_Die unit)
{
	const char *dwo = string_of(&unit, AT_DWO_NAME) ?: string_of(&unit, DW_AT_GNU_dwo_name);
	Dwarf_Addr base, start, end;
	const char *name;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;)
		if (start < end && to_live(debuginfo, start))
			*vector_add(&debuginfo->ranges) =
				(struct unit_range){ start, end, debuginfo->units.len };
	if (dwo && replace_skeleton(&unit))
		dwo = NULL;
	*vector_add(&debuginfo->units) = unit;
	name = dwarf_diename(&unit);
	if (!debuginfo->source_root && name && strstr(name, ARCH_FOLDER))
		debuginfo->source_root = xstrndup(name, strstr(name, ARCH_FOLDER) - name + 1);
	return dwo;
}

static const char *add_units(struct debuginfo *debuginfo, Dwarf *dwarf)
{
	const char *missing = NULL;
	Dwarf_Off offset = 0, next;
	Dwarf_Die unit;
	size_t header;

	for (; dwarf && !dwarf_nextcu(dwarf, offset, &next, &header, NULL, NULL, NULL);
	     offset = next) {
		if (!dwarf_offdie(dwarf, offset + header, &unit))
			continue;
		if (dwarf_tag(&unit) == DW_TAG_partial_unit)
			*vector_add(&debuginfo->shared_units) = unit;
		else
			missing = add_unit(debuginfo, unit) ?: missing;
	}
	return missing;
}

const char *debuginfo_index(struct debuginfo *debuginfo)
{
	const char *missing = add_units(debuginfo, debuginfo->dwarf);

	add_units(debuginfo, debuginfo->shared);
	vector_sort(&debuginfo->ranges, by_key);
	return missing;
}
