// SPDX-License-Identifier: GPL-2.0
/* DWARF as a source of types. Each entry that is met gets the next number. */
#include <dwarf.h>

#include "symbols/dwarf/dies.h"

static struct debuginfo *own(struct types *types)
{
	return (struct debuginfo *)types;
}

static struct type number(struct types *source, const Dwarf_Die *die)
{
	struct debuginfo *debuginfo = own(source);
	size_t id = (size_t)table_get(&debuginfo->type_ids, (size_t)die->addr);

	if (!id) {
		*vector_add(&debuginfo->type_dies) = *die;
		id = debuginfo->type_dies.len;
		table_put(&debuginfo->type_ids, (size_t)die->addr, (void *)id);
	}
	return (struct type){ source, id };
}

static bool follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static struct type type_of(struct types *source, Dwarf_Die *die)
{
	Dwarf_Die type;

	return follow(die, DW_AT_type, &type) ? number(source, &type) : (struct type){ source };
}

static enum type_kind kind_of(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		if (number_of(die, DW_AT_encoding) == DW_ATE_float)
			return TYPE_UNKNOWN;
		return number_of(die, DW_AT_encoding) == DW_ATE_boolean ? TYPE_BOOL : TYPE_INT;
	case DW_TAG_enumeration_type:
		return TYPE_ENUM;
	case DW_TAG_pointer_type:
		return TYPE_POINTER;
	case DW_TAG_array_type:
		return TYPE_ARRAY;
	case DW_TAG_structure_type:
		return TYPE_STRUCT;
	case DW_TAG_union_type:
		return TYPE_UNION;
	case DW_TAG_subprogram:
	case DW_TAG_subroutine_type:
		return TYPE_FUNCTION;
	case DW_TAG_typedef:
		return TYPE_TYPEDEF;
	case DW_TAG_const_type:
		return TYPE_CONST;
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
		return TYPE_QUALIFIER;
	default:
		return TYPE_UNKNOWN;
	}
}

/* An enumeration has a base type, or with an old gcc says nothing. */
static bool is_signed(Dwarf_Die *die)
{
	Dwarf_Word encoding = number_of(die, DW_AT_encoding);
	Dwarf_Die base;

	if (!encoding && follow(die, DW_AT_type, &base))
		encoding = number_of(&base, DW_AT_encoding);
	return !encoding || encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static struct type_node node(struct type type)
{
	Dwarf_Die die = own(type.source)->type_dies.at[type.id - 1];
	enum type_kind kind = kind_of(&die);

	return (struct type_node){
		kind,
		string_of(&die, DW_AT_name),
		kind == TYPE_POINTER ? sizeof(u64) : number_of(&die, DW_AT_byte_size),
		type_of(type.source, &die),
		(kind == TYPE_INT || kind == TYPE_ENUM) && is_signed(&die),
		dwarf_hasattr(&die, DW_AT_declaration),
	};
}

static u64 bit_offset_of(Dwarf_Die *member)
{
	Dwarf_Attribute attribute;
	u64 bytes = number_of(member, DW_AT_data_member_location);
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_getlocation(dwarf_attr(member, DW_AT_data_member_location, &attribute), &ops,
			       &count) &&
	    count == 1 && ops->atom == DW_OP_plus_uconst)
		bytes = ops->number; /* as DWARF 2 has it */
	/* Before DWARF 4, a bit field is placed from the top of its word. */
	if (dwarf_hasattr(member, DW_AT_bit_offset))
		return 8 * (bytes + number_of(member, DW_AT_byte_size)) -
		       (s32)number_of(member, DW_AT_bit_offset) - number_of(member, DW_AT_bit_size);
	return 8 * bytes + number_of(member, DW_AT_data_bit_offset);
}

static void members(struct type type, struct members *members)
{
	Dwarf_Die die = own(type.source)->type_dies.at[type.id - 1];

	for (int end = dwarf_child(&die, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_member || dwarf_tag(&die) == DW_TAG_formal_parameter)
			*vector_add(members) =
				(struct member){ string_of(&die, DW_AT_name),
						 type_of(type.source, &die), bit_offset_of(&die),
						 number_of(&die, DW_AT_bit_size) };
}

static void add_definitions(struct types *source, Dwarf_Die *unit, const char *name,
			    struct members *found)
{
	Dwarf_Die die;

	for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die))
		if ((kind_of(&die) == TYPE_STRUCT || kind_of(&die) == TYPE_UNION) &&
		    !dwarf_hasattr(&die, DW_AT_declaration) &&
		    strcmp(dwarf_diename(&die) ?: "", name) == 0)
			vector_add(found)->type = number(source, &die);
}

static void definitions(struct types *source, const char *name, struct members *found)
{
	vector_for_each(unit, &own(source)->units)
		add_definitions(source, unit, name, found);
	vector_for_each(unit, &own(source)->shared_units)
		add_definitions(source, unit, name, found);
}

struct type debuginfo_function(struct debuginfo *debuginfo, u64 addr)
{
	static const struct types_ops ops = { node, members, definitions };
	Dwarf_Die *unit = find_unit(debuginfo, &addr), functions[MAX_NESTING];

	/* An assembler gives no prototype, nor does -g1, and then every function looks void. */
	if (!unit || !find_functions(unit, addr, functions) ||
	    !dwarf_hasattr_integrate(functions, DW_AT_prototyped))
		return (struct type){ 0 };
	debuginfo->types.ops = &ops;
	/* clang marks those whose signature it has changed. */
	if (number_of(functions, DW_AT_calling_convention) == DW_CC_nocall)
		return (struct type){ &debuginfo->types };
	/* A copy may list the parameters in another order. */
	follow(functions, DW_AT_abstract_origin, functions);
	return number(&debuginfo->types, functions);
}
