/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU, and why a machine has no LBR. */
#ifndef LBRCAP_ARCH_X86_CPUID_H
#define LBRCAP_ARCH_X86_CPUID_H

#include "base/util.h"

struct cpu {
	bool is_intel, is_amd;
	unsigned int family, model, stepping;
	char name[49];
	char hypervisor[13]; /* its signature; empty on bare metal */
	bool has_arch_lbr;
	bool has_amd_lbr; /* LbrExtV2 */

	/* What the kernel's driver has made of it. */
	bool has_pmu;
	long lbr_depth; /* 0 if it has no LBR, or doesn't say */
};

struct cpu cpu_identify(void);
/* The cause and the next step, for a machine where perf has no LBR. To be freed. */
char *cpu_explain_no_lbr(const struct cpu *cpu);

static inline u64 cpu_cycles(void)
{
	u64 low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
	return high << 32 | low;
}

#endif
