// SPDX-License-Identifier: GPL-2.0
#include "base/loading.h"

/* Any more that load at once have no init text that we know of. */
static const struct module *loading[16];

static void replace(const struct module *old, const struct module *new)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(loading); i++) {
		if (loading[i] == old) {
			loading[i] = new;
			return;
		}
	}
}

void loading_note(const struct module *mod, bool is_coming)
{
	replace(is_coming ? NULL : mod, is_coming ? mod : NULL);
}

const struct module *module_with_init_text(unsigned long addr)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(loading); i++)
		if (loading[i] && within_module_init(addr, loading[i]))
			return loading[i];
	return NULL;
}
