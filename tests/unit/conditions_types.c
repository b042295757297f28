// SPDX-License-Identifier: GPL-2.0
#include "conditions.h"
#include "where/compile.h"

enum {
	INT = 1,
	U8,
	S8,
	CHAR,
	NAME,
	NODE,
	POINTER,
	LONG
};

static struct types types;

static struct type_node node(struct type type)
{
	const struct type_node nodes[] = {
		[INT] = { TYPE_INT, "int", 4, .is_signed = true },
		[U8] = { TYPE_INT, "u8", 1 },
		[S8] = { TYPE_INT, "s8", 1, .is_signed = true },
		[CHAR] = { TYPE_INT, "char", 1 },
		[NAME] = { TYPE_ARRAY, NULL, 8, { &types, CHAR } },
		[NODE] = { TYPE_STRUCT, "sample_node", sizeof(struct sample_node) },
		[POINTER] = { TYPE_POINTER, NULL, 8, { &types, NODE } },
		[LONG] = { TYPE_INT, "long", 8, .is_signed = true },
	};

	return nodes[type.id];
}

static void members(struct type type, struct members *members)
{
	const struct member all[] = {
		{ "number", { &types, INT } },
		{ "low", { &types, U8 }, 8 * offsetof(struct sample_node, bits), 3 },
		{ "high", { &types, S8 }, 8 * offsetof(struct sample_node, bits) + 3, 5 },
		{ "name", { &types, NAME }, 8 * offsetof(struct sample_node, name) },
		{ "next", { &types, POINTER }, 8 * offsetof(struct sample_node, next) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		*vector_add(members) = all[i];
}

char *sample_compile(const char *source, struct fetch_list *list)
{
	static const struct types_ops ops = { node, members };
	const struct scope scope = {
		{ { "number", { &types, INT } },
		  { "small", { &types, U8 } },
		  { "node", { &types, POINTER } } },
		.value = { "retval", { &types, LONG } },
	};
	struct where where;
	char *problem;

	types.ops = &ops;
	problem = where_parse(&where, source) ? where_compile(&where, &scope, list) :
						xstrdup(where.problem);
	where_free(&where);
	return problem;
}

void fetch_list_free(struct fetch_list *list)
{
	free(list->ops.at);
	buf_free(&list->text);
}
