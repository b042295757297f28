// SPDX-License-Identifier: GPL-2.0
#include "analysis/call_tree.h"
#include "analysis/explain.h"
#include "model/syscalls.h"
#include "output/advice.h"
#include "output/call.h"
#include "output/params.h"
#include "output/text_parts.h"
#include "symbols/source_text.h"

#define MIN_NUMBER     (-(1 << 24)) /* anything lower is likely to be an address */
#define MAX_WIDTH      100
#define AT_FDCWD_VALUE (-100)

static void add_argument(struct buf *buf, char type, u64 value)
{
	if (type == 'd' && (s32)value == AT_FDCWD_VALUE)
		buf_str(buf, "AT_FDCWD");
	else if (type == 'd')
		buf_printf(buf, "%d", (s32)value);
	else if (type == 'l')
		text_value(buf, (s64)value);
	else if (type == 'o')
		buf_printf(buf, "%#o", (u16)value);
	else
		buf_printf(buf, "%#llx", value);
}

char *call_text(const struct hit *hit)
{
	const char *types = hit->site->is_syscall ? syscall_args(hit->site->probe) : "";
	struct result result = hit_result(hit);
	struct buf text = { 0 };

	buf_plain(&text, hit->site->probe);
	buf_char(&text, '(');
	for (size_t i = 0; types[i] && i < hit->head.nr_args; i++) {
		buf_str(&text, i ? ", " : "");
		if (hit->strings[i])
			text_string(&text, hit->strings[i]);
		else
			add_argument(&text, types[i], hit->args[i]);
	}
	buf_str(&text, ") = ");
	text_value(&text, hit->site->is_syscall && result.error ? -1 : result.value);
	if (result.error) {
		buf_char(&text, ' ');
		text_error(&text, result.error);
	}
	return buf_string(&text);
}

static void add_values(struct buf *buf, const struct test *test)
{
	static const char *const forms[][2] = { [COMPARED] = { "compared ", " with " },
						[MASKED] = { "tested ", " for the bits " },
						[TESTED] = { "the value was " } };

	if (test->outcome == FAULTED)
		buf_str(buf, "the access faulted");
	else if (test->outcome == UNCONDITIONAL)
		buf_str(buf, "it gives nothing else");
	if (!test->kind || (!test->is_known[0] && !test->is_known[1]))
		return;
	for (size_t i = 0; i < 2 && forms[test->kind][i]; i++) {
		buf_str(buf, forms[test->kind][i]);
		if (!test->is_known[i])
			buf_str(buf, "a value in memory");
		else if (test->kind == MASKED || test->values[i] < MIN_NUMBER)
			buf_printf(buf, "%#llx", test->values[i]);
		else
			text_value(buf, test->values[i]);
	}
}

/* Each inlined function gets its line, innermost first, and @note goes after the first. */
static void add_place(struct output *output, const char *prefix, u64 addr, const char *note)
{
	const struct location *loc = locations_get(output->locs, addr);
	struct buf *buf = &output->buf;

	buf_str(buf, prefix);
	if (!loc->srcline.len) {
		text_label(buf, loc, 0);
		buf_printf(buf, "%s%s\n", *note ? "    " : "", note);
	}
	for (size_t i = 0; i < loc->srcline.len; i++, note = "") {
		const struct frame *frame = &loc->srcline.at[i];
		AUTO_FREE char *source = source_text(output->locs->kernel, frame->line);

		buf_str(buf, i ? "    inlined at " : "");
		output_printf(output, CYAN, "%s", frame->line);
		buf_str(buf, " in ");
		if (frame->function)
			buf_str(buf, frame->function);
		else
			buf_function(buf, loc);
		if (source)
			buf_printf(buf, "\n      %s", source);
		buf_printf(buf, "%s%s\n", *note ? "        " : "", note);
	}
}

static void add_chain(struct output *output, const struct explanation *explanation)
{
	struct buf *buf = &output->buf;
	size_t line_start = buf->len;

	for (size_t i = 0; i < explanation->chain.len; i++) {
		const struct location *loc = locations_get(output->locs, explanation->chain.at[i]);
		AUTO_FREE struct buf item = { 0 };

		if (loc->srcline.len) {
			buf_function(&item, loc);
			buf_printf(&item, " (%s)", basename(vector_last(&loc->srcline).line));
		} else {
			text_label(&item, loc, 0);
		}
		buf_str(buf, i ? "," : "  returned through");
		if (buf->len - line_start + item.len >= MAX_WIDTH) {
			buf_str(buf, "\n   ");
			line_start = buf->len - strlen("   ");
		}
		buf_printf(buf, " %s", buf_string(&item));
	}
	if (explanation->chain.len)
		buf_char(buf, '\n');
}

void text_explanation(struct output *output, const struct hit *hit)
{
	const struct explanation *explanation = hit->explanation;
	struct buf *buf = &output->buf;

	vector_for_each(test, &explanation->tests) {
		AUTO_FREE struct buf values = { 0 };

		add_values(&values, test);
		add_place(output, test == explanation->tests.at ? "  " : "  passed on by ",
			  test->addr, buf_string(&values));
	}
	if (!explanation->tests.len) {
		AUTO_FREE char *command =
			next_command(output->trace, hit->site, explanation->obstacle);

		buf_printf(buf, "  undecided: %s\n", obstacle_text(explanation->obstacle));
		if (explanation->lead)
			add_place(output, "  the search ended at ", explanation->lead, "");
		buf_printf(buf, "  try: %s\n", command);
	}
	add_chain(output, explanation);
}

static bool is_same_call(const struct tree_call *a, const struct tree_call *b)
{
	return a->function == b->function && a->depth == b->depth &&
	       a->is_skipped == b->is_skipped && a->result.has_value == b->result.has_value &&
	       a->result.value == b->result.value;
}

void text_tree(struct output *output, const struct hit *hit)
{
	AUTO_FREE struct call_tree tree = call_tree_of(hit->replay, output->locs->kernel);
	struct buf *buf = &output->buf;

	for (size_t i = 0, count; i < tree.len; i += count) {
		const struct tree_call *call = &tree.at[i];
		AUTO_FREE char *name = kernel_function_name(output->locs->kernel, call->function);

		/* The last of a run may have calls of its own. */
		for (count = 1;
		     i + count < tree.len && is_same_call(call, call + count) &&
		     (i + count + 1 == tree.len || call[count + 1].depth <= call->depth);)
			count++;
		buf_spaces(buf, 2 + 2 * (size_t)call->depth);
		buf_plain(buf, name ?: "(unknown code)");
		buf_str(buf, call->result.has_value ? " = " : "");
		if (call->result.has_value)
			text_result(output, call->result);
		if (count > 1)
			buf_printf(buf, "  (%zu times)", count);
		buf_str(buf, call->is_skipped ? "  (not all stepped)\n" : "\n");
	}
}
