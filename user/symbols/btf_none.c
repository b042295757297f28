// SPDX-License-Identifier: GPL-2.0
/* A reader without libbpf takes types from DWARF alone. */
#include "symbols/btf.h"

const bool have_btf = false;

struct types *btf_open(const char *image, struct types *base)
{
	return NULL;
}

void btf_close(struct types *types)
{
}

struct type btf_function(struct types *types, const char *name)
{
	return (struct type){ 0 };
}
