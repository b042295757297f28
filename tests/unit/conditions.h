/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own code for a condition, built for the host; and made-up types to compile against.
 */
#ifndef LBRCAP_CONDITIONS_H
#define LBRCAP_CONDITIONS_H

#include "model/trace.h"

/* The index of the operation that the module refuses, or -1. */
int module_find_fault(const struct fetch_list *list);
/* 0, 1, or 2 for a bad pointer. Pointers lead into this process. */
int module_run(const struct fetch_list *list, const u64 *args, u64 value);

struct sample_node {
	int number;
	unsigned char bits; /* "low" has 3 of them, and the signed "high" the rest */
	char name[8];
	struct sample_node *next;
};

/* Of "long f(int number, u8 small, struct sample_node *node, ...)". Returns the problem, or NULL.
 */
char *sample_compile(const char *source, struct fetch_list *list);
void fetch_list_free(struct fetch_list *list);

#endif
