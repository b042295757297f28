// SPDX-License-Identifier: GPL-2.0
/* 6.15 gave the CPUID helpers a header, which <asm/processor.h> later stopped including. */
#include <linux/module.h>
#include <asm/cpuid/api.h>
