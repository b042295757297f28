// SPDX-License-Identifier: GPL-2.0
/* Each subexpression leaves its value in the slot that it is given, and may use the later ones. */
#include "model/names.h"
#include "where/compile.h"

#define WORD_BITS 64
#define UNEQUAL	  (LBRCAP_LESS | LBRCAP_GREATER)

struct compiler {
	const struct where *where;
	const struct scope *scope;
	struct fetch_list *condition;
	char *problem;
};

struct value {
	struct type type; /* resolved; or void */
	u32 bits;
	enum form form; /* FORM_RAW if the sign is unknown */
	enum {
		IN_SLOT,
		IN_MEMORY, /* at @bit_offset from the address in the slot */
		IN_PART,   /* at @bit_offset within the slot */
	} place;
	u64 bit_offset;
	bool is_constant;
	u64 constant;
};

static const struct value truth = { .bits = 1, .form = FORM_UNSIGNED };

/* Takes over @message. */
static struct value fail(struct compiler *compiler, const struct expr *expr, char *message)
{
	if (compiler->problem)
		free(message);
	else
		compiler->problem = where_point_at(compiler->where, expr->at, message);
	return truth;
}

static void emit(struct compiler *compiler, u8 code, u8 slot, u64 operand, u8 bits, bool is_signed)
{
	*vector_add(&compiler->condition->ops) =
		(struct lbrcap_op){ operand, code, slot, bits, is_signed };
}

static struct value value_of_type(struct type type)
{
	struct type_node node = type_resolve(&type);

	return (struct value){ type, 8 * node.size, node.is_signed ? FORM_SIGNED : FORM_UNSIGNED };
}

static char *say_type(const char *format, struct type type)
{
	AUTO_FREE char *name = type_name(type);

	return xprintf(format, name);
}

/* Brings it into the slot, extended to 64 bits. An array gives its address. */
static struct value load(struct compiler *compiler, const struct expr *expr, u8 slot,
			 struct value value)
{
	enum type_kind kind = type_resolve(&value.type).kind;
	u64 shift = value.place == IN_MEMORY ? value.bit_offset % 8 : value.bit_offset;

	if (kind == TYPE_ARRAY && value.place == IN_MEMORY) {
		emit(compiler, LBRCAP_OP_OFFSET, slot, value.bit_offset / 8, 0, false);
		return (struct value){ value.type, WORD_BITS, FORM_UNSIGNED };
	}
	if (kind == TYPE_STRUCT || kind == TYPE_UNION)
		return fail(compiler, expr,
			    say_type("that is a %s: name one of its members", value.type));
	if (kind > TYPE_POINTER || !value.bits || shift + value.bits > WORD_BITS)
		return fail(compiler, expr,
			    xstrdup("that is no number of up to 64 bits, and no pointer"));
	if (value.place == IN_MEMORY)
		emit(compiler, LBRCAP_OP_LOAD, slot, value.bit_offset / 8,
		     (shift + value.bits + 7) / 8 * 8, false);
	if (value.place != IN_SLOT && value.bits < WORD_BITS)
		emit(compiler, LBRCAP_OP_FIELD, slot, shift, value.bits, value.form == FORM_SIGNED);
	value.place = IN_SLOT;
	value.bit_offset = 0;
	return value;
}

static struct value constant(struct compiler *compiler, u8 slot, u64 number, bool is_negative)
{
	emit(compiler, LBRCAP_OP_CONSTANT, slot, number, 0, false);
	return (struct value){ .bits = WORD_BITS,
			       .form = is_negative ? FORM_SIGNED : FORM_UNSIGNED,
			       .is_constant = true,
			       .constant = number };
}

static struct value fetch(struct compiler *compiler, u8 slot, const struct input *input)
{
	const struct scope *scope = compiler->scope;
	struct value value = { .bits = input->size ? 8 * input->size : WORD_BITS,
			       .form = input->form };

	if (input == &scope->value)
		emit(compiler, LBRCAP_OP_VALUE, slot, 0, 0, false);
	else
		emit(compiler, LBRCAP_OP_ARGUMENT, slot, input - scope->args, 0, false);
	if (input->type.id)
		value = value_of_type(input->type);
	value.place = IN_PART;
	return value;
}

static char *say_unknown(const struct scope *scope, const char *name)
{
	struct buf text = { 0 };

	if (strcmp(name, "retval") == 0)
		return xstrdup("nothing is returned here");
	buf_printf(&text, "no '%s' here", name);
	for (size_t i = 0; i < LBRCAP_NR_ARGS && scope->args[i].name; i++)
		buf_printf(&text, "%s%s", i ? ", " : "; the parameters are ", scope->args[i].name);
	if (scope->no_args)
		buf_printf(&text, ": %s", scope->no_args);
	else if (scope->no_names)
		buf_printf(&text, ", but only arg1 to arg6: %s", scope->no_names);
	return buf_string(&text);
}

/* A parameter hides the error or the word of the same name. */
static struct value compile_name(struct compiler *compiler, const struct expr *expr, u8 slot)
{
	const struct scope *scope = compiler->scope;
	const char *name = expr->text;
	s64 error = *name == 'E' ? errno_by_name(name) : 0;

	if (expr->is_signed)
		return error ? constant(compiler, slot, -error, true) :
			       fail(compiler, expr,
				    xstrdup("only a number or an error can be negative"));
	if (scope->value.name && strcmp(name, scope->value.name) == 0)
		return fetch(compiler, slot, &scope->value);
	for (size_t i = 0; !scope->no_args && i < LBRCAP_NR_ARGS; i++)
		if (scope->args[i].name && strcmp(name, scope->args[i].name) == 0)
			return fetch(compiler, slot, &scope->args[i]);
	if (!scope->no_args && starts_with(name, "arg") && name[3] >= '1' && name[3] <= '6' &&
	    !name[4])
		return fetch(compiler, slot, &scope->args[name[3] - '1']);
	if (strcmp(name, "arg0") == 0)
		return fail(compiler, expr, xstrdup("the first argument is arg1"));
	if (error || strcmp(name, "true") == 0)
		return constant(compiler, slot, error ?: 1, false);
	if (strcmp(name, "NULL") == 0 || strcmp(name, "false") == 0)
		return constant(compiler, slot, 0, false);
	return fail(compiler, expr, say_unknown(scope, name));
}

/* "->" and "." do alike for a pointer and a structure, since either can mean only one thing. */
static struct value compile_member(struct compiler *compiler, const struct expr *expr, u8 slot,
				   struct value outer)
{
	struct type_node node = type_resolve(&outer.type);
	struct member member;
	struct value inner;

	if (!outer.type.id)
		return fail(compiler, expr,
			    xprintf("members need a type: %s",
				    compiler->scope->no_names ?: "this has none"));
	if (node.kind == TYPE_POINTER) {
		load(compiler, expr, slot, outer);
		outer = (struct value){ node.next, .place = IN_MEMORY };
		node = type_resolve(&outer.type);
	}
	if (node.kind != TYPE_STRUCT && node.kind != TYPE_UNION)
		return fail(compiler, expr, say_type("a %s has no members", outer.type));
	if (!type_complete(&outer.type))
		return fail(compiler, expr,
			    say_type("%s has no definition, or several", outer.type));
	if (!type_find_member(outer.type, expr->text, &member))
		return fail(compiler, expr, say_type("%s has no such member", outer.type));
	inner = value_of_type(member.type);
	inner.bits = member.bits ?: inner.bits;
	inner.place = outer.place;
	inner.bit_offset = outer.bit_offset + member.bit_offset;
	return inner;
}

static bool is_negative(const struct value *value)
{
	return value->is_constant && value->form == FORM_SIGNED;
}

/* NOLINTBEGIN(misc-no-recursion): the source's length bounds it. */
static struct value compile(struct compiler *compiler, const struct expr *expr, u8 slot);

static struct value compile_number(struct compiler *compiler, const struct expr *expr, u8 slot)
{
	return load(compiler, expr, slot, compile(compiler, expr, slot));
}

static void negate(struct compiler *compiler, u8 slot)
{
	constant(compiler, slot + 1, 0, false);
	emit(compiler, LBRCAP_OP_COMPARE, slot, LBRCAP_EQUAL, 0, false);
}

static struct value compare_string(struct compiler *compiler, const struct expr *expr,
				   const struct expr *subject, const struct expr *string, u8 slot)
{
	struct value value = compile_number(compiler, subject, slot);
	struct type_node node = type_resolve(&value.type);
	struct buf *text = &compiler->condition->text;

	if (expr->number != LBRCAP_EQUAL && expr->number != UNEQUAL)
		return fail(compiler, expr, xstrdup("a string takes only == and !="));
	if (node.kind == TYPE_POINTER || node.kind == TYPE_ARRAY)
		node = type_resolve(&node.next);
	/* A void pointer, an unsigned long or bytes may all lead to one. */
	if (value.is_constant || value.bits != WORD_BITS || node.kind > TYPE_INT)
		return fail(compiler, subject, xstrdup("that is no string"));
	emit(compiler, LBRCAP_OP_STRING, slot, text->len, 0, false);
	buf_add(text, string->text, strlen(string->text) + 1);
	if (expr->number == UNEQUAL)
		negate(compiler, slot);
	return truth;
}

static u64 mirrored(u64 outcomes)
{
	return (outcomes & UNEQUAL) == UNEQUAL || !(outcomes & UNEQUAL) ? outcomes :
									  outcomes ^ UNEQUAL;
}

static struct value compile_comparison(struct compiler *compiler, const struct expr *expr, u8 slot)
{
	bool swaps = expr->left->kind == EXPR_NUMBER || expr->left->kind == EXPR_STRING ||
		     (expr->left->kind == EXPR_NAME && expr->left->is_signed);
	const struct expr *first = swaps ? expr->right : expr->left,
			  *second = swaps ? expr->left : expr->right;
	u64 outcomes = swaps ? mirrored(expr->number) : expr->number;
	bool is_order = outcomes != LBRCAP_EQUAL && outcomes != UNEQUAL, asks_sign, is_signed;
	struct value a, b;

	if (second->kind == EXPR_STRING)
		return compare_string(compiler, expr, first, second, slot);
	a = compile_number(compiler, first, slot);
	b = compile_number(compiler, second, slot + 1);
	asks_sign = is_negative(&b) ||
		    (b.is_constant && !b.constant &&
		     (outcomes == LBRCAP_LESS || outcomes == (LBRCAP_GREATER | LBRCAP_EQUAL)));
	if (asks_sign && is_order && a.form == FORM_UNSIGNED)
		return fail(
			compiler, first,
			xstrdup("that is unsigned, and never below 0; put (int) or (long) before it"));
	if (asks_sign && a.form != FORM_SIGNED && a.bits >= 8)
		emit(compiler, a.bits < WORD_BITS ? LBRCAP_OP_FIELD : LBRCAP_OP_WIDEN, slot, 0,
		     a.bits, true);
	/* As in C, an unsigned number of 64 bits has its way. A constant is one only if it has to
	 * be. */
	is_signed = asks_sign || ((a.form == FORM_SIGNED || a.bits < WORD_BITS) &&
				  (b.form == FORM_SIGNED || b.bits < WORD_BITS ||
				   (b.is_constant && (s64)b.constant >= 0)));
	emit(compiler, LBRCAP_OP_COMPARE, slot, outcomes, 0, is_signed);
	return truth;
}

static struct value compile_logic(struct compiler *compiler, const struct expr *expr, u8 slot)
{
	struct fetch_list *condition = compiler->condition;
	struct value left = compile_number(compiler, expr->left, slot);
	size_t skip = condition->ops.len;
	struct value right;

	emit(compiler, expr->kind == EXPR_BOTH ? LBRCAP_OP_SKIP_IF_FALSE : LBRCAP_OP_SKIP_IF_TRUE,
	     slot, 0, 0, false);
	right = compile_number(compiler, expr->right, slot);
	condition->ops.at[skip].operand = condition->ops.len - skip - 1;
	if (left.bits > 1 || right.bits > 1 || left.form == FORM_SIGNED ||
	    right.form == FORM_SIGNED) {
		constant(compiler, slot + 1, 0, false);
		emit(compiler, LBRCAP_OP_COMPARE, slot, UNEQUAL, 0, false);
	}
	return truth;
}

static struct value compile_bits(struct compiler *compiler, const struct expr *expr, u8 slot)
{
	struct value a = compile_number(compiler, expr->left, slot);
	struct value b = compile_number(compiler, expr->right, slot + 1);

	emit(compiler, LBRCAP_OP_AND, slot, 0, 0, false);
	return (struct value){ .bits = WORD_BITS,
			       .form = a.form == FORM_SIGNED && b.form == FORM_SIGNED ?
					       FORM_SIGNED :
					       FORM_UNSIGNED };
}

static struct value compile(struct compiler *compiler, const struct expr *expr, u8 slot)
{
	if (slot + 1 >= LBRCAP_NR_SLOTS)
		return fail(compiler, expr, xstrdup("this is nested too deeply"));
	switch (expr->kind) {
	case EXPR_NUMBER:
		return constant(compiler, slot, expr->number, expr->is_signed);
	case EXPR_STRING:
		return fail(compiler, expr,
			    xstrdup("a string has to be compared with an argument or a member"));
	case EXPR_NAME:
		return compile_name(compiler, expr, slot);
	case EXPR_MEMBER:
		return compile_member(compiler, expr, slot, compile(compiler, expr->left, slot));
	case EXPR_CAST:
		compile_number(compiler, expr->left, slot);
		return (struct value){ .bits = 8 * expr->number,
				       .form = expr->is_signed ? FORM_SIGNED : FORM_UNSIGNED,
				       .place = IN_PART };
	case EXPR_NOT:
		compile_number(compiler, expr->left, slot);
		negate(compiler, slot);
		return truth;
	case EXPR_BITS:
		return compile_bits(compiler, expr, slot);
	case EXPR_COMPARE:
		return compile_comparison(compiler, expr, slot);
	default:
		return compile_logic(compiler, expr, slot);
	}
}
/* NOLINTEND(misc-no-recursion) */

char *where_compile(const struct where *where, const struct scope *scope,
		    struct fetch_list *condition)
{
	struct compiler compiler = { where, scope, condition };

	compile_number(&compiler, where->root, 0);
	if (!compiler.problem &&
	    (condition->ops.len > LBRCAP_MAX_OPS || condition->text.len > LBRCAP_MAX_TEXT))
		return xprintf(
			"it takes %zu operations and %zu bytes of strings, and the limits are %d and %d",
			condition->ops.len, condition->text.len, LBRCAP_MAX_OPS, LBRCAP_MAX_TEXT);
	return compiler.problem;
}
