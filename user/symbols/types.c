// SPDX-License-Identifier: GPL-2.0
#include "base/buf.h"
#include "symbols/types.h"

#define MAX_DEPTH 32 /* a damaged file may have a circle */

static struct type_node node_of(struct type type)
{
	return type.id ? type.source->ops->node(type) : (struct type_node){ TYPE_VOID };
}

struct type_node type_resolve(struct type *type)
{
	for (int depth = 0; depth < MAX_DEPTH; depth++) {
		struct type_node node = node_of(*type);

		if (node.kind != TYPE_TYPEDEF && node.kind != TYPE_CONST &&
		    node.kind != TYPE_QUALIFIER)
			return node;
		*type = node.next;
	}
	return (struct type_node){ TYPE_UNKNOWN };
}

bool type_complete(struct type *type)
{
	struct type_node node = node_of(*type);
	AUTO_FREE struct members found = { 0 };

	if (!node.is_incomplete)
		return true;
	if (node.name)
		type->source->ops->definitions(type->source, node.name, &found);
	/* Each unit has its own copy. But two files may give one name to different things. */
	vector_for_each(it, &found)
		if (node_of(it->type).size != node_of(found.at->type).size)
			return false;
	if (found.len)
		*type = found.at->type;
	return found.len;
}

struct members type_members(struct type type)
{
	struct members members = { 0 };

	if (type.id)
		type.source->ops->members(type, &members);
	return members;
}

bool type_find_member(struct type type, const char *name, struct member *found)
{
	AUTO_FREE struct members open = { 0 }; /* @type, and the nameless ones within it */

	*vector_add(&open) = (struct member){ .type = type };
	for (size_t i = 0; i < open.len && i < MAX_DEPTH * MAX_DEPTH; i++) {
		struct member outer = open.at[i];
		enum type_kind kind = type_resolve(&outer.type).kind;
		AUTO_FREE struct members members = { 0 };

		if (kind == TYPE_STRUCT || kind == TYPE_UNION)
			members = type_members(outer.type);
		vector_for_each(member, &members) {
			*found = *member;
			found->bit_offset += outer.bit_offset;
			if (!member->name)
				*vector_add(&open) = *found;
			else if (strcmp(member->name, name) == 0)
				return true;
		}
	}
	return false;
}

bool type_is_string(struct type type)
{
	struct type_node node = type_resolve(&type);

	if (node.kind != TYPE_POINTER && node.kind != TYPE_ARRAY)
		return false;
	node = type_resolve(&node.next);
	return node.kind == TYPE_INT && node.name && strcmp(node.name, "char") == 0;
}

char *type_name(struct type type)
{
	static const char *const words[TYPE_UNKNOWN + 1] = {
		[TYPE_ENUM] = "enum ",
		[TYPE_STRUCT] = "struct ",
		[TYPE_UNION] = "union ",
	};
	struct type_node node = node_of(type);
	struct buf name = { 0 };
	bool is_const = false;
	int stars = 0;

	for (int depth = 0; depth < MAX_DEPTH; depth++, node = node_of(node.next)) {
		bool adds_star = node.kind == TYPE_POINTER || node.kind == TYPE_ARRAY;

		if (!adds_star && node.kind != TYPE_CONST && node.kind != TYPE_QUALIFIER)
			break;
		stars += adds_star;
		is_const = !adds_star && (is_const || node.kind == TYPE_CONST);
	}
	if (node.kind == TYPE_VOID || node.kind == TYPE_FUNCTION)
		node.name = node.kind == TYPE_VOID ? "void" : "function";
	buf_printf(&name, "%s%s%s%s", is_const ? "const " : "", words[node.kind] ?: "",
		   node.name ?: "{...}", stars ? " " : "");
	while (stars--)
		buf_char(&name, '*');
	return buf_string(&name);
}
