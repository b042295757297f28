/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's types, for the module's trimming when it is built on the host. */
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u64 u64;
typedef __s64 s64;

#define noinline	    __attribute__((noinline))
#define likely(condition)   (condition)
#define unlikely(condition) (condition)
#define __START_KERNEL_map  0xffffffff80000000UL
#define MODULES_VADDR	    0xffffffff81100000UL /* where the program's area ends */
