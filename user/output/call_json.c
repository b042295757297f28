// SPDX-License-Identifier: GPL-2.0
#include "analysis/call_tree.h"
#include "analysis/explain.h"
#include "output/advice.h"
#include "output/call.h"
#include "output/json.h"

static void add_test(struct output *output, const char *key, const struct test *test)
{
	static const char *const keys[][2] = { [COMPARED] = { "compared", "with" },
					       [MASKED] = { "tested", "mask" },
					       [TESTED] = { "tested" } };
	struct buf *buf = &output->buf;

	json_open(buf, key, '{');
	json_address(output, test->addr);
	json_string(buf, "outcome", outcome_name(test->outcome));
	for (size_t i = 0; i < 2 && keys[test->kind][i]; i++)
		if (test->is_known[i])
			json_hex(buf, keys[test->kind][i], test->values[i]);
	buf_char(buf, '}');
}

static void add_place(struct output *output, const char *key, u64 addr)
{
	json_open(&output->buf, key, '{');
	json_address(output, addr);
	buf_char(&output->buf, '}');
}

void json_explanation(struct output *output, const struct hit *hit)
{
	const struct explanation *explanation = hit->explanation;
	struct buf *buf = &output->buf;

	if (explanation->tests.len) {
		add_test(output, "origin", explanation->tests.at);
	} else {
		AUTO_FREE char *command =
			next_command(output->trace, hit->site, explanation->obstacle);

		json_string(buf, "undecided_because", obstacle_name(explanation->obstacle));
		json_string(buf, "next", command);
		if (explanation->lead)
			add_place(output, "lead", explanation->lead);
	}
	if (explanation->tests.len > 1) {
		json_open(buf, "passed_on_by", '[');
		for (size_t i = 1; i < explanation->tests.len; i++)
			add_test(output, NULL, &explanation->tests.at[i]);
		buf_char(buf, ']');
	}
	json_open(buf, "chain", '[');
	vector_for_each(call, &explanation->chain)
		add_place(output, NULL, *call);
	buf_char(buf, ']');
}

static void add_tree(struct output *output, const struct hit *hit)
{
	AUTO_FREE struct call_tree tree = call_tree_of(hit->replay, output->locs->kernel);
	struct buf *buf = &output->buf;

	json_open(buf, "calls", '[');
	vector_for_each(call, &tree) {
		AUTO_FREE char *name = kernel_function_name(output->locs->kernel, call->function);

		json_open(buf, NULL, '{');
		json_unsigned(buf, "depth", call->depth);
		json_string(buf, "function", name);
		json_result(buf, call->result);
		if (call->is_skipped)
			json_bool(buf, "skipped", true);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

void json_stepping(struct output *output, const struct hit *hit)
{
	struct buf *buf = &output->buf;

	json_unsigned(buf, "steps", hit->stepping.steps);
	if (hit->stepping.strings) {
		json_open(buf, "strings", '[');
		for (size_t i = 0; i < LBRCAP_NR_ARGS; i++)
			if (hit->strings[i])
				json_string(buf, NULL, hit->strings[i]);
			else
				buf_str(json_key(buf, NULL), "null");
		buf_char(buf, ']');
	}
	if (output->shows_tree)
		add_tree(output, hit);
}
