/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a kprobe is safe in a function of vmlinux that has no ftrace hook.
 *
 * The kernel leaves the hook out where it isn't safe: in code that brings a CPU up, switches tasks
 * or handles traps. It also leaves it out of most of lib/, which is ordinary C. What tells them
 * apart is who calls them, so this follows the callers up to functions that have a hook:
 *
 *	param_set_int [hook] -> kstrtoint -> kstrtoll       safe
 *	start_secondary -> cr4_init, which writes %cr4      unsafe, with all that it calls
 *	rethook_recycle [blacklisted] -> objpool_push       unsafe
 *
 * A call through a pointer can't be followed. A caller that only pointers lead to is judged by its
 * own code and the blacklist.
 */
#ifndef LBRCAP_ARCH_X86_CALLERS_H
#define LBRCAP_ARCH_X86_CALLERS_H

#include "base/extent.h"

/* Between attach_begin() and attach_end(). NULL if it is shown to be safe, or else why not. */
const char *callers_hazard(const struct extent *function, bool at_return);
/* Frees what that has learned about the kernel's text, which is some megabytes. */
void callers_forget(void);

/* Whether the code may have an instruction that changes how the CPU takes traps. */
bool text_sets_up_cpu(const struct extent *text);

#endif
