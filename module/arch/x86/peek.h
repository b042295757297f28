/* SPDX-License-Identifier: GPL-2.0 */
/* Reads through pointers that may be wild. In a hit, and calls kernel functions unless noted. */
#ifndef LBRCAP_ARCH_X86_PEEK_H
#define LBRCAP_ARCH_X86_PEEK_H

#include <linux/types.h>

/* Takes an address in the kernel or in the current task. A device's memory is never read. */
bool peek(void *to, unsigned long from, unsigned int size);
/* Copies up to a NUL, which it adds if @size runs out. Returns the bytes written, or 0. */
unsigned int peek_string(char *to, unsigned long from, unsigned int size);

/* An aligned word of what is known to be no device's memory. Calls no function. */
bool peek_word(u64 *word, unsigned long from);
/* Whether the kernel has writable RAM there. */
bool is_writable_memory(unsigned long addr);

#endif
