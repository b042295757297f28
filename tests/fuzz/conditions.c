// SPDX-License-Identifier: GPL-2.0
/*
 * libFuzzer's target for --where. Each input is tried as an expression, whose every compiled form
 * the module has to accept; and as a list of operations, which has to be refused or run safely.
 */
#include <stdint.h>

#include "../unit/conditions.h"

static void run(const struct fetch_list *list)
{
	static struct sample_node node = { 1, 2, "name", &node };
	const u64 args[LBRCAP_NR_ARGS] = { -1, 0, (size_t)&node, (size_t)node.name, 1ULL << 63, 7 };

	module_run(list, args, -22);
}

static void fuzz_expression(const char *data, size_t size)
{
	AUTO_FREE char *source = xstrndup(data, size);
	struct fetch_list list = { { 0 } };
	AUTO_FREE char *problem = sample_compile(source, &list);

	if (!problem && module_find_fault(&list) >= 0)
		abort();
	if (!problem)
		run(&list);
	fetch_list_free(&list);
}

/* The first byte is the size of the text. Both parts have no slack, so an overrun is seen. */
static void fuzz_operations(const char *data, size_t size)
{
	size_t text_size = MIN((u8)*data, size - 1);
	size_t count = MIN((size - 1 - text_size) / sizeof(struct lbrcap_op), LBRCAP_MAX_OPS);
	struct fetch_list list = {
		{ xmemdup(data + 1 + text_size, count * sizeof(struct lbrcap_op)), count },
		{ xmemdup(data + 1, text_size), text_size }
	};

	if (module_find_fault(&list) < 0)
		run(&list);
	fetch_list_free(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size) {
		fuzz_expression((const char *)data, size);
		fuzz_operations((const char *)data, size);
	}
	return 0;
}
