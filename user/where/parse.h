/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of --where. */
#ifndef LBRCAP_WHERE_PARSE_H
#define LBRCAP_WHERE_PARSE_H

#include <linux/lbrcap.h>

#include "base/buf.h"

struct expr {
	enum expr_kind {
		EXPR_NUMBER,
		EXPR_STRING,
		EXPR_NAME,
		EXPR_MEMBER, /* left.text, or left->text */
		EXPR_CAST,
		EXPR_NOT,
		EXPR_BITS, /* & */
		EXPR_COMPARE,
		EXPR_BOTH,
		EXPR_EITHER,
	} kind;
	size_t at; /* its place in the source */
	struct expr *left, *right;
	char *text;
	u64 number;	/* or a cast's size, or the outcomes for which a comparison holds */
	bool is_signed; /* a cast to such a type, or a number that is negative */
	bool has_brackets;
};

struct where {
	const char *source;
	struct expr *root;
	VECTOR(struct expr *) all;
	char *problem; /* NULL if there is none */
};

/* Returns whether it has no problem. Either way, call where_free(). */
bool where_parse(struct where *where, const char *source);
void where_free(struct where *where);
bool where_has_name(const struct where *where, const char *name);
/* @message, and below it the source with a mark under that place. Frees @message; to be freed. */
char *where_point_at(const struct where *where, size_t at, char *message);

#endif
