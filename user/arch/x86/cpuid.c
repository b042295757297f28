// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <unistd.h>

#include "arch/x86/cpuid.h"
#include "base/io.h"

#define PMUS "/sys/bus/event_source/devices/"

#define LEAF_SIGNATURE	 1
#define LEAF_FEATURES	 7
#define LEAF_HYPERVISOR	 0x40000000
#define LEAF_EXTENDED	 0x80000000
#define LEAF_NAME	 0x80000002
#define LEAF_AMD_PERFMON 0x80000022

#define ECX_HYPERVISOR (1U << 31)
#define EDX_ARCH_LBR   (1U << 19)
#define EAX_AMD_LBR_V2 (1U << 1)

#define FAMILY_ZEN  0x17 /* Zen and Zen 2 */
#define FAMILY_ZEN3 0x19 /* Zen 3 and Zen 4 */

struct leaf {
	u32 eax, ebx, ecx, edx;
};

static struct leaf cpuid(u32 number)
{
	struct leaf leaf = { 0 };

	if (number == LEAF_HYPERVISOR ||
	    number <= (u32)__get_cpuid_max(number & LEAF_EXTENDED, NULL))
		__cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}

static void read_name(struct cpu *cpu)
{
	struct leaf parts[4] = { cpuid(LEAF_NAME), cpuid(LEAF_NAME + 1), cpuid(LEAF_NAME + 2) };
	const char *name = (const char *)parts + strspn((const char *)parts, " ");
	size_t len = strlen(name);

	while (len && name[len - 1] == ' ')
		len--;
	memcpy(cpu->name, name, len);
}

struct cpu cpu_identify(void)
{
	struct leaf vendor = cpuid(0), signature = cpuid(LEAF_SIGNATURE);
	struct cpu cpu = { 0 };

	cpu.is_intel = memcmp(&vendor.ebx, "Genu", 4) == 0;
	cpu.is_amd = memcmp(&vendor.ebx, "Auth", 4) == 0;
	cpu.family = (signature.eax >> 8 & 0xf) + (signature.eax >> 20 & 0xff);
	cpu.model = (signature.eax >> 4 & 0xf) | (signature.eax >> 12 & 0xf0);
	cpu.stepping = signature.eax & 0xf;
	read_name(&cpu);
	if (signature.ecx & ECX_HYPERVISOR) {
		struct leaf hypervisor = cpuid(LEAF_HYPERVISOR);

		memcpy(cpu.hypervisor, (const char *)&hypervisor + sizeof(hypervisor.eax), 12);
		if (!*cpu.hypervisor)
			memcpy(cpu.hypervisor, "unknown", sizeof("unknown"));
	}
	cpu.has_arch_lbr = cpu.is_intel && (cpuid(LEAF_FEATURES).edx & EDX_ARCH_LBR);
	cpu.has_amd_lbr = cpu.is_amd && (cpuid(LEAF_AMD_PERFMON).eax & EAX_AMD_LBR_V2);

	cpu.has_pmu = access(PMUS "cpu", F_OK) == 0 || access(PMUS "cpu_core", F_OK) == 0;
	cpu.lbr_depth = read_number(PMUS "cpu/caps/branches",
				    read_number(PMUS "cpu_core/caps/branches", 0));
	return cpu;
}

/* NULL for Zen 4 and later, which have an LBR unless a hypervisor hides it. */
static const char *amd_without_lbr(const struct cpu *cpu)
{
	unsigned int series = cpu->model >> 4;

	if (cpu->family < FAMILY_ZEN)
		return "an AMD CPU from before Zen";
	if (cpu->family == FAMILY_ZEN)
		return series >= 3 ? "an AMD Zen 2" : "an AMD Zen or Zen+";
	if (cpu->family == FAMILY_ZEN3 && series != 1 && series < 6)
		return "an AMD Zen 3";
	return NULL;
}

char *cpu_explain_no_lbr(const struct cpu *cpu)
{
	if (cpu->has_arch_lbr || cpu->has_amd_lbr)
		return xprintf("the kernel is too old for this CPU's LBR\n"
			       "  it needs Linux %s or later",
			       cpu->has_arch_lbr ? "5.10 (hybrid CPUs: 5.13) or RHEL 8.4 (8.5)" :
						   "6.1, RHEL 8.9 or RHEL 9.3");
	if (cpu->is_amd && amd_without_lbr(cpu))
		return xprintf("the CPU is %s, which is unsupported: AMD has an LBR from Zen 4 on",
			       amd_without_lbr(cpu));
	if (!cpu->is_amd && !cpu->is_intel)
		return xprintf("the CPU (%s) is neither Intel's nor AMD's", cpu->name);
	if (*cpu->hypervisor && !cpu->has_pmu)
		return xprintf(
			"this is a virtual machine (%s) that is given no PMU, and so no LBR\n"
			"  use bare metal, or on a KVM host '-cpu host' with the PMU on",
			cpu->hypervisor);
	if (*cpu->hypervisor)
		return xprintf(
			"this is a virtual machine (%s) whose CPU has counters but no LBR\n"
			"  the hypervisor hides it, or the kernel is too old for this CPU (family %u, model %u)",
			cpu->hypervisor, cpu->family, cpu->model);
	if (!cpu->has_pmu)
		return xprintf(
			"the kernel has no PMU driver for this CPU (%s)\n"
			"  see 'dmesg | grep Performance'; the firmware may have taken the counters",
			cpu->name);
	return xprintf("the kernel knows no LBR in this CPU (%s; family %u, model %u)\n"
		       "  it is probably too old for the CPU: try a newer one",
		       cpu->name, cpu->family, cpu->model);
}
