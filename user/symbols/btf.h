/* SPDX-License-Identifier: GPL-2.0 */
/* The types that a running kernel has of itself, in /sys/kernel/btf. */
#ifndef LBRCAP_SYMBOLS_BTF_H
#define LBRCAP_SYMBOLS_BTF_H

#include "symbols/types.h"

extern const bool have_btf;

/* Of vmlinux; or of a module, whose @base is vmlinux's. NULL if there are none. */
struct types *btf_open(const char *image, struct types *base);
void btf_close(struct types *types); /* or NULL */
/* A type of the kind TYPE_FUNCTION, or void. BTF has no addresses, so @name has to be unique. */
struct type btf_function(struct types *types, const char *name);

#endif
