// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/peek.h"
#include "filter/where.h"

#define WORD_BITS    64
#define ALL_OUTCOMES (LBRCAP_LESS | LBRCAP_EQUAL | LBRCAP_GREATER)

static bool is_string_at(const struct where *where, u64 start)
{
	u64 at;

	for (at = start; at < where->text_size && at - start < LBRCAP_MAX_STRING; at++)
		if (!where->text[at])
			return true;
	return false;
}

static bool has_sound_operand(const struct where *where, unsigned int index)
{
	const struct lbrcap_op *op = &where->ops[index];

	switch (op->code) {
	case LBRCAP_OP_CONSTANT:
	case LBRCAP_OP_OFFSET:
		return true;
	case LBRCAP_OP_ARGUMENT:
		return op->operand < LBRCAP_NR_ARGS;
	case LBRCAP_OP_VALUE:
	case LBRCAP_OP_WIDEN:
	case LBRCAP_OP_AND:
		return !op->operand;
	case LBRCAP_OP_LOAD:
		return op->bits && op->bits <= WORD_BITS && op->bits % 8 == 0;
	case LBRCAP_OP_FIELD:
		return op->bits && op->operand < WORD_BITS && op->operand + op->bits <= WORD_BITS;
	case LBRCAP_OP_COMPARE:
		return op->operand <= ALL_OUTCOMES;
	case LBRCAP_OP_STRING:
		return is_string_at(where, op->operand);
	case LBRCAP_OP_SKIP_IF_FALSE:
	case LBRCAP_OP_SKIP_IF_TRUE:
		return op->operand < where->nr_ops - index;
	default:
		return false;
	}
}

int where_find_fault(const struct where *where)
{
	unsigned int i;

	for (i = 0; i < where->nr_ops; i++) {
		const struct lbrcap_op *op = &where->ops[i];

		if (op->slot >= LBRCAP_NR_SLOTS || op->is_signed > 1 || op->reserved ||
		    !has_sound_operand(where, i))
			return (int)i;
	}
	return -1;
}

bool where_uses(const struct where *where, enum lbrcap_op_code code)
{
	unsigned int i;

	for (i = 0; i < where->nr_ops; i++)
		if (where->ops[i].code == code)
			return true;
	return false;
}

static u64 field_of(u64 word, const struct lbrcap_op *op)
{
	unsigned int spare = WORD_BITS - op->bits;

	word <<= spare - op->operand;
	return op->is_signed ? (u64)((s64)word >> spare) : word >> spare;
}

static u64 outcome_of(u64 a, u64 b, bool is_signed)
{
	if (a == b)
		return LBRCAP_EQUAL;
	return (is_signed ? (s64)a < (s64)b : a < b) ? LBRCAP_LESS : LBRCAP_GREATER;
}

/* A piece at a time, since a hit may have little stack. Returns false for a bad pointer. */
static bool compare_string(u64 *slot, const char *wanted)
{
	unsigned long from = *slot;
	unsigned int i;
	char piece[32];

	for (;; from += i, wanted += i) {
		if (!peek_string(piece, from, sizeof(piece)))
			return false;
		for (i = 0; i < sizeof(piece) - 1; i++) {
			*slot = piece[i] == wanted[i];
			if (!*slot || !wanted[i])
				return true;
		}
	}
}

static bool load(u64 *slot, const struct lbrcap_op *op)
{
	unsigned long from = *slot + op->operand;

	*slot = 0;
	return peek(slot, from, op->bits / 8);
}

enum where_verdict where_run(const struct where *where, const u64 *args, u64 value)
{
	u64 slots[LBRCAP_NR_SLOTS + 1] = {}; /* the last slot has a next one too */
	const struct lbrcap_op *op;

	for (op = where->ops; op < where->ops + where->nr_ops; op++) {
		u64 *slot = &slots[op->slot];

		switch (op->code) {
		case LBRCAP_OP_CONSTANT:
			*slot = op->operand;
			break;
		case LBRCAP_OP_ARGUMENT:
			*slot = args[op->operand];
			break;
		case LBRCAP_OP_VALUE:
			*slot = value;
			break;
		case LBRCAP_OP_LOAD:
			if (!load(slot, op))
				return WHERE_BAD_POINTER;
			break;
		case LBRCAP_OP_FIELD:
			*slot = field_of(*slot, op);
			break;
		case LBRCAP_OP_WIDEN:
			*slot = *slot >> 32 ? *slot : (u64)(s32)*slot;
			break;
		case LBRCAP_OP_OFFSET:
			*slot += op->operand;
			break;
		case LBRCAP_OP_AND:
			*slot &= slot[1];
			break;
		case LBRCAP_OP_COMPARE:
			*slot = !!(outcome_of(*slot, slot[1], op->is_signed) & op->operand);
			break;
		case LBRCAP_OP_STRING:
			if (!compare_string(slot, where->text + op->operand))
				return WHERE_BAD_POINTER;
			break;
		default:
			if (!*slot == (op->code == LBRCAP_OP_SKIP_IF_FALSE))
				op += op->operand;
		}
	}
	return slots[0] ? WHERE_TRUE : WHERE_FALSE;
}
