// SPDX-License-Identifier: GPL-2.0
/* libbpf only parses here: nothing is loaded into the kernel. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/table.h"
#include "symbols/btf.h"

/* Old headers lack these. */
#define KIND_TYPE_TAG 18
#define KIND_ENUM64   19

const bool have_btf = true;

struct btf_types {
	struct types types;
	struct btf *btf;
	u32 end;		 /* of the types' numbers; a module's follow vmlinux's */
	struct table prototypes; /* their numbers, by the hash of the function's name */
};

static struct btf_types *own(struct types *types)
{
	return (struct btf_types *)types;
}

static const char *name_at(struct types *types, u32 offset)
{
	return offset ? btf__name_by_offset(own(types)->btf, offset) : NULL;
}

static enum type_kind kind_of(const struct btf_type *raw)
{
	switch (btf_kind(raw)) {
	case BTF_KIND_INT:
		return btf_int_encoding(raw) & BTF_INT_BOOL ? TYPE_BOOL : TYPE_INT;
	case BTF_KIND_ENUM:
	case KIND_ENUM64:
		return TYPE_ENUM;
	case BTF_KIND_PTR:
		return TYPE_POINTER;
	case BTF_KIND_ARRAY:
		return TYPE_ARRAY;
	case BTF_KIND_STRUCT:
		return TYPE_STRUCT;
	case BTF_KIND_UNION:
		return TYPE_UNION;
	case BTF_KIND_FWD:
		return btf_kflag(raw) ? TYPE_UNION : TYPE_STRUCT;
	case BTF_KIND_FUNC_PROTO:
		return TYPE_FUNCTION;
	case BTF_KIND_TYPEDEF:
		return TYPE_TYPEDEF;
	case BTF_KIND_CONST:
		return TYPE_CONST;
	case BTF_KIND_VOLATILE:
	case BTF_KIND_RESTRICT:
	case KIND_TYPE_TAG:
		return TYPE_QUALIFIER;
	default:
		return TYPE_UNKNOWN;
	}
}

/* Before Linux 6.0, only its values show it. */
static bool is_signed_enum(const struct btf_type *raw)
{
	for (size_t i = 0; btf_is_enum(raw) && i < btf_vlen(raw); i++)
		if (btf_enum(raw)[i].val < 0 && btf_enum(raw)[i].val > -(1 << 16))
			return true;
	return btf_kflag(raw);
}

static struct type_node node(struct type type)
{
	const struct btf_type *raw = btf__type_by_id(own(type.source)->btf, type.id);
	struct type_node node = { TYPE_UNKNOWN };

	if (!raw)
		return node;
	node = (struct type_node){ kind_of(raw),
				   name_at(type.source, raw->name_off),
				   raw->size,
				   { type.source,
				     btf_is_array(raw) ? btf_array(raw)->type : raw->type },
				   .is_incomplete = btf_is_fwd(raw) };
	if (node.kind == TYPE_POINTER)
		node.size = sizeof(u64);
	else if (node.kind == TYPE_INT)
		node.is_signed = btf_int_encoding(raw) & BTF_INT_SIGNED;
	else if (node.kind == TYPE_ENUM)
		node.is_signed = is_signed_enum(raw);
	return node;
}

static void members(struct type type, struct members *members)
{
	struct types *source = type.source;
	const struct btf_type *raw = btf__type_by_id(own(source)->btf, type.id);

	for (u32 i = 0; btf_is_composite(raw) && i < btf_vlen(raw); i++)
		*vector_add(members) =
			(struct member){ name_at(source, btf_members(raw)[i].name_off),
					 { source, btf_members(raw)[i].type },
					 btf_member_bit_offset(raw, i),
					 btf_member_bitfield_size(raw, i) };
	/* A last one of no type stands for "...". */
	for (u32 i = 0; btf_is_func_proto(raw) && i < btf_vlen(raw) && btf_params(raw)[i].type; i++)
		*vector_add(members) =
			(struct member){ name_at(source, btf_params(raw)[i].name_off),
					 { source, btf_params(raw)[i].type } };
}

static void definitions(struct types *source, const char *name, struct members *found)
{
	for (u32 id = 1; id < own(source)->end; id++) {
		const struct btf_type *raw = btf__type_by_id(own(source)->btf, id);

		if (btf_is_composite(raw) &&
		    strcmp(name_at(source, raw->name_off) ?: "", name) == 0)
			vector_add(found)->type = (struct type){ source, id };
	}
}

struct types *btf_open(const char *image, struct types *base)
{
	static const struct types_ops ops = { node, members, definitions };
	AUTO_FREE char *path = xprintf("/sys/kernel/btf/%s", image);
	const struct btf_type *raw;
	struct btf_types *types;
	struct btf *btf;

	libbpf_set_print(NULL);
	btf = btf__parse_raw_split(path, base ? own(base)->btf : NULL);
	if (!btf || libbpf_get_error(btf))
		return NULL;
	types = xzalloc(sizeof(*types));
	*types = (struct btf_types){ { &ops }, btf, base ? own(base)->end : 1 };
	for (; (raw = btf__type_by_id(btf, types->end)); types->end++)
		if (btf_is_func(raw) && raw->name_off && raw->type)
			table_put(&types->prototypes,
				  hash_string(btf__name_by_offset(btf, raw->name_off)),
				  (void *)(size_t)raw->type);
	return &types->types;
}

void btf_close(struct types *types)
{
	if (!types)
		return;
	btf__free(own(types)->btf);
	table_drop(&own(types)->prototypes);
	free(types);
}

struct type btf_function(struct types *types, const char *name)
{
	return (struct type){ types,
			      (size_t)table_get(&own(types)->prototypes, hash_string(name)) };
}
