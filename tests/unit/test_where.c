// SPDX-License-Identifier: GPL-2.0
/* --where: from the text, through the module's own check, to its verdict. */
#include "conditions.h"
#include "test.h"

static int verdict(const char *source, const u64 *args, u64 retval)
{
	struct fetch_list list = { { 0 } };
	int result;

	CHECK_TEXT(sample_compile(source, &list) ?: "", "");
	CHECK_EQUAL(module_find_fault(&list), -1);
	result = module_run(&list, args, retval);
	fetch_list_free(&list);
	return result;
}

TEST(conditions_mean_what_they_say)
{
	static const char *const truths[] = {
		"number == -5",
		"arg1 < 0",
		"small == 200 && small > number",
		"(s8)small < 0",
		"small == -56",
		"retval == -EINVAL",
		"-EINVAL == retval",
		"retval < -4 && 3 > retval",
		"arg4 == -22 && arg4 < 0 && arg4 > 5",
		"arg5 > 0xffff000000000000 && arg5 < 0",
		"arg6 & 3 == 2",
		"(arg6 & 0x10) && !(arg6 & 1)",
		"(arg6 || 0) == 1",
		"arg6 == 026UL",
		"node->low == 5 && node->high == -3",
		"node->next->number >= 7",
		"node.next.next == NULL",
		"node->name == \"first\" && 'second' == node->next->name",
		"node->name != \"firs\" && node->name != \"first!\" && node->name != \"\"",
		"!node->next->next || node->next->next->number",
		"\tnumber\r\n!=0 ",
		"1 || 0 && 0",
	};
	struct sample_node second = { 7, 0, "second" }, first = { 1, 0xed, "first", &second };
	const u64 args[] = { 0x12345678fffffffb, 0x1c8, (size_t)&first, 0xffffffea, -4096, 22 };

	for (size_t i = 0; i < ARRAY_SIZE(truths); i++) {
		AUTO_FREE char *opposite = xprintf("!(%s)", truths[i]);

		CHECK_TEXT(verdict(truths[i], args, -22) == 1 ? truths[i] : "false", truths[i]);
		CHECK_EQUAL(verdict(opposite, args, -22), 0);
	}
	CHECK_EQUAL(verdict("!node->next->next->number", args, 0), 2);
}

/* Appends a random condition, and returns its value by C's rules. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool random_condition(struct buf *text, const s64 *values, int depth)
{
	static const char *const names[] = { "number", "small", "retval" }, *const signs[] = {
		"<", "==", "<=", ">", "!=", ">="
	};
	size_t name = random_below(3), sign = random_below(6);
	s64 constant = (s64)random_below(9) - (name == 1 ? -1 : 4);
	bool left, right, is_both = random_below(2);

	if (!depth || !random_below(3)) {
		buf_printf(text, "%s %s %lld", names[name], signs[sign], constant);
		return (sign + 1) >> (COMPARE(values[name], constant) + 1) & 1;
	}
	buf_str(text, name ? "(" : "!(");
	left = random_condition(text, values, depth - 1);
	buf_str(text, is_both ? " && " : " || ");
	right = random_condition(text, values, depth - 1);
	buf_char(text, ')');
	return (is_both ? left && right : left || right) == !!name;
}

TEST(random_conditions_agree_with_c)
{
	for (int i = 0; i < 20000; i++) {
		const s64 values[] = { (s64)random_below(9) - 4, random_below(9),
				       (s64)random_below(9) - 4 };
		const u64 args[LBRCAP_NR_ARGS] = { random_u64() << 32 | (u32)values[0],
						   random_u64() << 8 | values[1] };
		AUTO_FREE struct buf text = { 0 };
		bool wanted = random_condition(&text, values, 4);

		CHECK_EQUAL(verdict(buf_string(&text), args, values[2]), wanted);
	}
}

TEST(a_bad_condition_is_pointed_at)
{
	static const char *const cases[][3] = {
		{ "arg1 = 4", "written ==", "     ^" },
		{ "arg1 > ", "expected a name", "       ^" },
		{ "(arg1 > 4", "expected ')'", "         ^" },
		{ "1 < arg1 < 4", "with &&", "         ^" },
		{ "arg1 + 4", "expected one of", "     ^" },
		{ "arg1 > 4x", "whole number", "       ^" },
		{ "arg1 > 99999999999999999999", "64 bits", "       ^" },
		{ "arg4 == \"a", "no end", "        ^" },
		{ "arg4 == \xe2\x80\x9c"
		  "a\xe2\x80\x9d",
		  "pasting", "        ^" },
		{ "arg0", "first argument is arg1", "^" },
		{ "1 && nod", "the parameters are number, small, node", "     ^" },
		{ "node->nope", "struct sample_node has no such member", "      ^" },
		{ "number->x", "has no members", "        ^" },
		{ "arg4->x", "need a type", "      ^" },
		{ "small < 0", "unsigned", "^" },
		{ "number == \"a\"", "no string", "^" },
		{ "node->name < \"a\"", "only == and !=", "           ^" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *problem =
			sample_compile(cases[i][0], &(struct fetch_list){ { 0 } }) ?: "";

		CHECK_HAS(problem, cases[i][1]);
		CHECK_HAS(problem, xprintf("\n    %s\n    %s", cases[i][0], cases[i][2]));
	}
}

TEST(a_condition_past_the_limits_is_refused)
{
	struct buf chain = { 0 }, nest = { 0 };

	for (int i = 0; i < 100; i++) {
		buf_str(&chain, i ? "||arg1==1" : "arg1==1");
		buf_char(&nest, '(');
	}
	CHECK_HAS(sample_compile(buf_string(&chain), &(struct fetch_list){ { 0 } }),
		  "limits are 128");
	CHECK_HAS(sample_compile(buf_string(&nest), &(struct fetch_list){ { 0 } }), "too deeply");
}

TEST(the_module_refuses_each_sort_of_bad_operation)
{
	struct lbrcap_op bad[] = {
		{ .code = 99 },
		{ .slot = LBRCAP_NR_SLOTS },
		{ .reserved = 1 },
		{ 6, LBRCAP_OP_ARGUMENT },
		{ 0, LBRCAP_OP_LOAD, .bits = 72 },
		{ 60, LBRCAP_OP_FIELD, .bits = 5 },
		{ 0, LBRCAP_OP_FIELD },
		{ 0, LBRCAP_OP_STRING },
		{ 1, LBRCAP_OP_SKIP_IF_TRUE },
		{ -1, LBRCAP_OP_SKIP_IF_FALSE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_EQUAL(
			module_find_fault(&(struct fetch_list){ { &bad[i], 1 }, { "no end", 6 } }),
			0);
}
