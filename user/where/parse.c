// SPDX-License-Identifier: GPL-2.0
/*
 * As in C, except that '&' binds more tightly than a comparison: "flags & 3 == 1" means what it
 * seems to.
 */
#include <ctype.h>
#include <errno.h>

#include "where/parse.h"

#define MAX_SOURCE 4096
#define MAX_DEPTH  32
#define NAME_CHARS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS
#define SPACES	   " \t\r\n"

struct parser {
	struct where *where;
	const char *at;
	int depth;
};

static const struct binary {
	const char *token;
	int precedence;
	enum expr_kind kind;
	u64 outcomes;
} binaries[] = {
	{ "||", 1, EXPR_EITHER },
	{ "&&", 2, EXPR_BOTH },
	{ "==", 3, EXPR_COMPARE, LBRCAP_EQUAL },
	{ "!=", 3, EXPR_COMPARE, LBRCAP_LESS | LBRCAP_GREATER },
	{ "<=", 3, EXPR_COMPARE, LBRCAP_LESS | LBRCAP_EQUAL },
	{ ">=", 3, EXPR_COMPARE, LBRCAP_GREATER | LBRCAP_EQUAL },
	{ "<", 3, EXPR_COMPARE, LBRCAP_LESS },
	{ ">", 3, EXPR_COMPARE, LBRCAP_GREATER },
	{ "&", 4, EXPR_BITS },
};

static const struct {
	const char *name;
	u8 size;
	bool is_signed;
} casts[] = {
	{ "s8", 1, true },	{ "s16", 2, true }, { "s32", 4, true },
	{ "s64", 8, true },	{ "u8", 1 },	    { "u16", 2 },
	{ "u32", 4 },		{ "u64", 8 },	    { "int", 4, true },
	{ "long", 8, true },	{ "unsigned", 4 },  { "unsigned int", 4 },
	{ "unsigned long", 8 },
};

char *where_point_at(const struct where *where, size_t at, char *message)
{
	AUTO_FREE char *source = xstrndup(where->source, MIN(strlen(where->source), MAX_SOURCE));
	struct buf text = { 0 };
	size_t column = 0;

	for (size_t i = 0; source[i]; i++) {
		if (iscntrl((u8)source[i]))
			source[i] = ' ';
		column += i < at && (source[i] & 0xc0) != 0x80;
	}
	buf_printf(&text, "%s\n    ", message);
	buf_plain(&text, source);
	buf_printf(&text, "\n    %*s^", (int)column, "");
	free(message);
	return buf_string(&text);
}

static struct expr *fail(struct parser *parser, const char *message)
{
	struct where *where = parser->where;

	if ((u8)*parser->at >= 0x80)
		message = "that is no ASCII character; were quotes or spaces changed in pasting?";
	if (!where->problem)
		where->problem =
			where_point_at(where, parser->at - where->source, xstrdup(message));
	return NULL;
}

static bool take(struct parser *parser, const char *token)
{
	if (!starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	parser->at += strspn(parser->at, SPACES);
	return true;
}

static struct expr *add(struct parser *parser, enum expr_kind kind, struct expr *left)
{
	struct expr *expr = xzalloc(sizeof(*expr));

	*expr = (struct expr){ kind, parser->at - parser->where->source, left };
	return *vector_add(&parser->where->all) = expr;
}

static struct expr *parse_name(struct parser *parser, enum expr_kind kind, struct expr *left)
{
	struct expr *expr = add(parser, kind, left);

	expr->is_signed = kind == EXPR_NAME && take(parser, "-"); /* as in -EINVAL */
	if (!isalpha((u8)*parser->at) && *parser->at != '_')
		return fail(parser, left ? "expected a member's name" :
					   "expected a name, a number, a \"string\" or a bracket");
	expr->text = xstrndup(parser->at, strspn(parser->at, NAME_CHARS));
	take(parser, expr->text);
	return expr;
}

static struct expr *parse_constant(struct parser *parser)
{
	struct expr *expr = add(parser, EXPR_NUMBER, NULL);
	bool is_negative = *parser->at == '-';
	char *end;

	errno = 0;
	expr->number = strtoull(parser->at + is_negative, &end, 0);
	end += strspn(end, "uUlL");
	if (errno || (is_negative && expr->number > 1ULL << 63))
		return fail(parser, "that number doesn't fit 64 bits");
	if (strspn(end, NAME_CHARS "."))
		return fail(parser, "expected a whole number, such as 22, 0x16 or 026");
	expr->is_signed = is_negative && expr->number;
	expr->number = is_negative ? -expr->number : expr->number;
	parser->at = end;
	take(parser, "");
	return expr;
}

static struct expr *parse_string(struct parser *parser)
{
	static const char escapes[] = "\\\"'nt", meanings[] = "\\\"'\n\t";
	struct expr *expr = add(parser, EXPR_STRING, NULL);
	const char *at = parser->at + 1;
	size_t len = 0;

	for (expr->text = xzalloc(strlen(at) + 1); *at != *parser->at; at++) {
		if (!*at)
			return fail(parser, "this string has no end");
		if (*at != '\\') {
			expr->text[len++] = *at;
		} else if (*++at && strchr(escapes, *at)) {
			expr->text[len++] = meanings[strchr(escapes, *at) - escapes];
		} else {
			parser->at = at - 1;
			return fail(parser, "the escapes are \\\\, \\\", \\', \\n and \\t");
		}
	}
	if (len >= LBRCAP_MAX_STRING)
		return fail(parser, "a string has to be shorter than " STRINGIFY(
					    LBRCAP_MAX_STRING) " bytes");
	parser->at = at + 1;
	take(parser, "");
	return expr;
}

static struct expr *take_cast(struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(casts); i++) {
		struct parser ahead = *parser;
		struct expr *cast;

		if (!take(&ahead, "(") || !take(&ahead, casts[i].name) || !take(&ahead, ")"))
			continue;
		cast = add(parser, EXPR_CAST, NULL);
		cast->number = casts[i].size;
		cast->is_signed = casts[i].is_signed;
		*parser = ahead;
		return cast;
	}
	return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */
static struct expr *parse_binary(struct parser *parser, int precedence);

static struct expr *parse_primary(struct parser *parser)
{
	struct expr *expr;

	if (isdigit((u8)parser->at[*parser->at == '-']))
		return parse_constant(parser);
	if (*parser->at == '"' || *parser->at == '\'')
		return parse_string(parser);
	if (!take(parser, "("))
		return parse_name(parser, EXPR_NAME, NULL);
	expr = parse_binary(parser, 1);
	if (!expr || !take(parser, ")"))
		return fail(parser, "expected ')'");
	expr->has_brackets = true;
	return expr;
}

static struct expr *parse_unary(struct parser *parser)
{
	struct expr *expr;

	if (++parser->depth > MAX_DEPTH)
		return fail(parser, "this is nested too deeply");
	expr = take(parser, "!") ? add(parser, EXPR_NOT, NULL) : take_cast(parser);
	if (expr) {
		expr->left = parse_unary(parser);
		expr = expr->left ? expr : NULL;
	} else {
		for (expr = parse_primary(parser);
		     expr && (take(parser, "->") || take(parser, "."));)
			expr = parse_name(parser, EXPR_MEMBER, expr);
	}
	parser->depth--;
	return expr;
}

static struct expr *parse_binary(struct parser *parser, int precedence)
{
	struct expr *left = parse_unary(parser);

	while (left) {
		const struct binary *it = binaries;

		while (it < binaries + ARRAY_SIZE(binaries) && !starts_with(parser->at, it->token))
			it++;
		if (it == binaries + ARRAY_SIZE(binaries) || it->precedence < precedence)
			return left;
		if (it->kind == EXPR_COMPARE && left->kind == EXPR_COMPARE && !left->has_brackets)
			return fail(parser, "join two comparisons with &&");
		left = add(parser, it->kind, left);
		left->number = it->outcomes;
		take(parser, it->token);
		left->right = parse_binary(parser, it->precedence + 1);
		left = left->right ? left : NULL;
	}
	return NULL;
}
/* NOLINTEND(misc-no-recursion) */

bool where_parse(struct where *where, const char *source)
{
	struct parser parser = { where, source };

	*where = (struct where){ source };
	if (strlen(source) > MAX_SOURCE) {
		where->problem = xprintf("it is longer than %d bytes", MAX_SOURCE);
		return false;
	}
	take(&parser, "");
	where->root = parse_binary(&parser, 1);
	if (*parser.at == '=')
		fail(&parser, "a comparison is written ==");
	else if (*parser.at)
		fail(&parser, "expected one of == != < <= > >= & && ||");
	return !where->problem;
}

void where_free(struct where *where)
{
	vector_for_each_pointer(expr, &where->all) {
		free(expr->text);
		free(expr);
	}
	free(where->all.at);
	free(where->problem);
}

bool where_has_name(const struct where *where, const char *name)
{
	vector_for_each_pointer(expr, &where->all)
		if (expr->kind == EXPR_NAME && strcmp(expr->text, name) == 0)
			return true;
	return false;
}
