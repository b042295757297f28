// SPDX-License-Identifier: GPL-2.0
#include "samples.h"
#include "test.h"

extern const u8 sample_text[];
extern const struct label {
	const char *name;
	u64 offset;
	u64 is_function;
} sample_labels[];

u64 sample_address(const char *label)
{
	for (const struct label *it = sample_labels; it->name; it++)
		if (strcmp(it->name, label) == 0)
			return FAKE_TEXT + it->offset;
	test_fail(__FILE__, __LINE__, "no label %s", label);
}

void sample_pipeline(struct pipeline *pipeline, const char *words)
{
	const struct label *function = sample_labels;

	fake_pipeline(pipeline, words);
	for (const struct label *it = function + 1; it->name; it++) {
		if (it->is_function) {
			symtab_insert(&pipeline->kernel.symtab, FAKE_TEXT + function->offset,
				      it->offset - function->offset, function->name, CORE_IMAGE);
			function = it;
		}
	}
	for (u64 offset = 0; offset < function->offset; offset += CODE_BLOCK)
		code_add_block(&pipeline->kernel.code, FAKE_TEXT + offset, sample_text + offset);
}

void sample_hit(struct pipeline *pipeline, const char *branches, s64 retval)
{
	struct lbrcap_branch all[LBRCAP_MAX_DEPTH], *newest = all + ARRAY_SIZE(all);
	struct lbrcap_hit head = { .retval = (u32)retval, .comm = "sample" };
	char *copy = xstrdup(branches), *rest = copy;
	struct buf record = { 0 };

	for (; rest; head.nr_branches++) {
		*--newest = (struct lbrcap_branch){ .cycles = 1 + head.nr_branches };
		newest->from = sample_address(strsep(&rest, ">"));
		newest->to = sample_address(strsep(&rest, " "));
	}
	fake_record(&record, head, newest);
	CHECK(fake_hits(pipeline, record.data, record.len));
	buf_free(&record);
	free(copy);
}

void needs_disassembler(void)
{
	if (!have_disassembler)
		test_skip("built without capstone");
}
