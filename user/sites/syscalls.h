/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of this kernel's system calls. */
#ifndef LBRCAP_SITES_SYSCALLS_H
#define LBRCAP_SITES_SYSCALLS_H

#include "model/trace.h"
#include "symbols/symtab.h"

NAMED_VECTOR(syscall_sites, struct site);
NAMED_VECTOR(syscall_names, char *);

/* The entries of those with these names or, with none, of all. Exits if a name means none. */
struct syscall_sites syscall_sites_of(struct symtab *symtab, const struct syscall_names *names);
/* Whether the function takes the saved registers, and not the call's arguments. */
bool syscall_is_wrapped(const struct symtab *symtab, u64 function);

#endif
