/* SPDX-License-Identifier: GPL-2.0 */
/* The system calls of x86-64, as programs name them. */
#ifndef LBRCAP_MODEL_SYSCALLS_H
#define LBRCAP_MODEL_SYSCALLS_H

#include "base/util.h"

struct syscall {
	const char *name;
	/* A letter for each: d an int, l a long, o a mode, s a string, x flags or an address. */
	const char *args;
	const char *function; /* the kernel's name for it, where that differs */
};

/* By either name. NULL if it is unknown, as a newer kernel's may be. */
const struct syscall *syscall_by_name(const char *name);
/* Its @args; six addresses for an unknown one. */
const char *syscall_args(const char *name);
/* A bit for each argument that is a string. */
u32 syscall_strings(const char *name);

#endif
