/* SPDX-License-Identifier: GPL-2.0 */
/* The C types of vmlinux or a module, whether they come from DWARF or from BTF. */
#ifndef LBRCAP_SYMBOLS_TYPES_H
#define LBRCAP_SYMBOLS_TYPES_H

#include "base/util.h"

/* A source of types. It numbers them, and 0 is void. */
struct types {
	const struct types_ops *ops;
};

struct type {
	struct types *source;
	u32 id;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is never stored. */
struct type_node {
	enum type_kind {
		TYPE_VOID,
		TYPE_INT,
		TYPE_BOOL,
		TYPE_ENUM,
		TYPE_POINTER,
		TYPE_ARRAY,
		TYPE_STRUCT,
		TYPE_UNION,
		TYPE_FUNCTION,
		TYPE_TYPEDEF,
		TYPE_CONST,
		TYPE_QUALIFIER, /* any other */
		TYPE_UNKNOWN,
	} kind;
	const char *name; /* or NULL */
	u32 size;
	struct type next; /* what it points to, holds, returns or stands for */
	bool is_signed;
	bool is_incomplete;
};

/* Of a structure or union; or a function's parameter, which has only the first two. */
struct member {
	const char *name; /* or NULL */
	struct type type;
	u64 bit_offset;
	u32 bits; /* 0 unless it is a bit field */
};
NAMED_VECTOR(members, struct member);

struct types_ops {
	struct type_node (*node)(struct type type);
	void (*members)(struct type type, struct members *members);
	/* Adds each complete structure or union of that name, as a member with only a type. */
	void (*definitions)(struct types *source, const char *name, struct members *found);
};

/* Looks through typedefs and qualifiers, and moves @type on to what is behind them. */
struct type_node type_resolve(struct type *type);
/* Moves a resolved @type that is incomplete to its definition, if there is only one. */
bool type_complete(struct type *type);
struct members type_members(struct type type);
/* Also in members that have no name of their own. */
bool type_find_member(struct type type, const char *name, struct member *found);
/* Whether it is a pointer to char, or an array of them. */
bool type_is_string(struct type type);
/* "const char *". To be freed. */
char *type_name(struct type type);

#endif
