// SPDX-License-Identifier: GPL-2.0
#include <linux/smp.h>
#include <linux/timex.h>

#include "compat/processor.h"
#include "arch/x86/lbr.h"

#define LBR_MSR_DEBUGCTL      0x1d9
#define LBR_MSR_CAPABILITIES  0x345
#define LBR_MSR_GLOBAL_STATUS 0x38e
#define LBR_MSR_GLOBAL_CTRL   0x38f
#define LBR_MSR_SELECT	      0x1c8
#define LBR_MSR_TOS	      0x1c9
#define LBR_MSR_FROM	      0x680
#define LBR_MSR_TO	      0x6c0
#define LBR_MSR_INFO	      0xdc0
#define LBR_MSR_ATOM_FROM     0x40
#define LBR_MSR_ATOM_TO	      0x60
#define LBR_MSR_ARCH_CTL      0x14ce
#define LBR_MSR_ARCH_DEPTH    0x14cf
#define LBR_MSR_ARCH_INFO     0x1200
#define LBR_MSR_ARCH_FROM     0x1500
#define LBR_MSR_ARCH_TO	      0x1600
#define LBR_MSR_AMD_FROM      0xc0010300
#define LBR_MSR_AMD_SELECT    0xc000010e
#define LBR_MSR_AMD_CONFIG    0xc000010f
#define LBR_MSR_AMD_STATUS    0xc0000300

#define INTEL_ENABLE	  BIT(0)
#define INTEL_FORMAT_BITS 0x3f
#define INTEL_HIDES_ALL	  0x1fc /* in LBR_SELECT, a bit for each type of branch */
#define STATUS_FROZEN	  BIT_ULL(58)
#define AMD_SELECT_BITS	  0x1ff
#define AMD_ENABLE	  BIT(6)

#define LEAF_FEATURES	    7
#define EBX_TSX		    (BIT(4) | BIT(11))
#define EDX_ARCH_LBR	    BIT(19)
#define LEAF_PMU	    0xa
#define PMU_VERSION(eax)    ((eax)&0xff)
#define LEAF_ARCH_LBR	    0x1c
#define ARCH_ECX_MISPREDICT BIT(0)
#define ARCH_ECX_CYCLES	    BIT(1)
#define ARCH_ECX_TYPE	    BIT(2)
#define LEAF_AMD_MAX	    0x80000000
#define LEAF_AMD_PMU	    0x80000022
#define AMD_EAX_LBR_V2	    BIT(1)
#define AMD_EAX_FREEZE	    BIT(2)
#define AMD_DEPTH(ebx)	    ((ebx) >> 4 & 0x3f)

#define SWITCH_ACCESSES 14 /* of MSRs in a context switch, besides the wipe */
#define TIMED_READS	16

struct lbr lbr __read_mostly;

static bool read_if_present(u32 msr, u32 *low)
{
	u32 high;

	return !rdmsr_safe(msr, low, &high);
}

static u32 features(unsigned int (*reg)(unsigned int leaf))
{
	return boot_cpu_data.cpuid_level >= LEAF_FEATURES ? reg(LEAF_FEATURES) : 0;
}

/* The MSR that would hold this CPU's enable bit, or 0. */
static u32 control_msr(void)
{
	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		return features(cpuid_edx) & EDX_ARCH_LBR ? LBR_MSR_ARCH_CTL : LBR_MSR_DEBUGCTL;
	if (cpuid_eax(LEAF_AMD_MAX) >= LEAF_AMD_PMU && cpuid_eax(LEAF_AMD_PMU) & AMD_EAX_LBR_V2)
		return LBR_MSR_AMD_CONFIG;
	return 0;
}

static u32 enable_bit(u32 control)
{
	return control == LBR_MSR_AMD_CONFIG ? AMD_ENABLE : INTEL_ENABLE;
}

static void describe_amd(struct lbr *new)
{
	new->from = LBR_MSR_AMD_FROM;
	new->status = cpuid_eax(LEAF_AMD_PMU) & AMD_EAX_FREEZE ? LBR_MSR_AMD_STATUS : 0;
	new->sign_bit = boot_cpu_data.x86_virt_bits - 1;
	new->about.kind = LBRCAP_LBR_AMD_V2;
	new->about.depth = AMD_DEPTH(cpuid_ebx(LEAF_AMD_PMU));
	new->about.caps = LBRCAP_CAP_MISPREDICT;
}

static void describe_intel(struct lbr *new)
{
	new->status = PMU_VERSION(cpuid_eax(LEAF_PMU)) >= 4 ? LBR_MSR_GLOBAL_STATUS : 0;
	new->about.caps = features(cpuid_ebx) & EBX_TSX ? LBRCAP_CAP_TSX : 0;
}

static void describe_arch(struct lbr *new)
{
	u32 ecx = cpuid_ecx(LEAF_ARCH_LBR), depth;

	describe_intel(new);
	new->from = LBR_MSR_ARCH_FROM;
	new->to = LBR_MSR_ARCH_TO;
	new->info = LBR_MSR_ARCH_INFO;
	new->about.kind = LBRCAP_LBR_INTEL_ARCH;
	new->about.depth = read_if_present(LBR_MSR_ARCH_DEPTH, &depth) ? depth : 0;
	new->about.caps |= (ecx & ARCH_ECX_MISPREDICT ? LBRCAP_CAP_MISPREDICT : 0) |
			   (ecx & ARCH_ECX_CYCLES ? LBRCAP_CAP_CYCLES : 0) |
			   (ecx & ARCH_ECX_TYPE ? LBRCAP_CAP_TYPE : 0);
}

/* Tries the last TO register of each bank. Past a 16-deep FROM bank lies an unrelated MSR. */
static void find_bank(struct lbr *new)
{
	static const struct {
		u32 from, to, depth;
	} banks[] = {
		{ LBR_MSR_FROM, LBR_MSR_TO, 16 },
		{ LBR_MSR_FROM, LBR_MSR_TO, 8 },
		{ LBR_MSR_ATOM_FROM, LBR_MSR_ATOM_TO, 8 },
	};
	unsigned int i;
	u32 ignored;

	for (i = 0; i < ARRAY_SIZE(banks) && !new->about.depth; i++) {
		if (read_if_present(banks[i].to + banks[i].depth - 1, &ignored)) {
			new->from = banks[i].from;
			new->to = banks[i].to;
			new->about.depth = banks[i].depth;
		}
	}
}

static void describe_model_specific(struct lbr *new)
{
	u32 capabilities, ignored;
	u8 format = 0;

	if (read_if_present(LBR_MSR_CAPABILITIES, &capabilities))
		format = capabilities & INTEL_FORMAT_BITS;

	describe_intel(new);
	new->top = LBR_MSR_TOS;
	new->about.kind = LBRCAP_LBR_INTEL;
	new->about.format = format;
	if (format >= 3)
		new->about.caps |= LBRCAP_CAP_MISPREDICT;
	if (format != 4 && format != 5)
		new->about.caps &= ~LBRCAP_CAP_TSX;

	/* Core 2 and the first Atoms have formats 1 and 2 as well, and no branch filter. */
	if (format >= 1 && format <= 4 && read_if_present(LBR_MSR_SELECT, &ignored)) {
		find_bank(new);
	} else if (format >= 5 && format <= 7) {
		new->from = LBR_MSR_FROM;
		new->to = LBR_MSR_TO;
		new->has_cycles_in_to = format == 6;
		new->info = new->has_cycles_in_to ? 0 : LBR_MSR_INFO;
		new->about.depth = 32;
		new->about.caps |= LBRCAP_CAP_CYCLES;
	}
}

/* From the time of a read, which no write is below. An architectural LBR is wiped by one write. */
static u32 estimate_switch(const struct lbr *new)
{
	u32 wipe = new->control == LBR_MSR_ARCH_CTL ? 1 : new->about.depth *(new->info ? 3 : 2);
	u64 least = U32_MAX, start;
	unsigned int tries, i;

	for (tries = 0; tries < 4; tries++) {
		preempt_disable();
		start = get_cycles();
		for (i = 0; i < TIMED_READS; i++)
			lbr_rdmsr(new->from);
		least = min_t(u64, least, get_cycles() - start);
		preempt_enable();
	}
	return least * (wipe + SWITCH_ACCESSES) / TIMED_READS;
}

/*
 * Starts to use the LBR. Only an active keeper proves that its registers exist: a hypervisor may
 * show the CPU's model and not its MSRs.
 */
int lbr_take(struct refusal *why)
{
	u32 control = control_msr();
	struct lbr new = { .control = control, .enable = enable_bit(control) };

	if (control == LBR_MSR_AMD_CONFIG)
		describe_amd(&new);
	else if (control == LBR_MSR_ARCH_CTL)
		describe_arch(&new);
	else if (control)
		describe_model_specific(&new);

	if (!new.about.depth || new.about.depth > LBRCAP_MAX_DEPTH)
		return refuse(why, UNKNOWN_LBR, -EOPNOTSUPP,
			      "lbrcap can't read the LBR of this CPU (%s; format %u, depth %u)",
			      boot_cpu_data.x86_model_id, new.about.format, new.about.depth);
	new.switch_cycles = estimate_switch(&new);
	lbr = new;
	kick_all_cpus_sync();
	WRITE_ONCE(lbr.taken, control);
	return 0;
}

void lbr_give_back(void)
{
	WRITE_ONCE(lbr.taken, 0);
	kick_all_cpus_sync();
}

static void count_if_recording(void *count)
{
	u32 control = control_msr(), value;

	if (control && read_if_present(control, &value) && value & enable_bit(control))
		atomic_inc(count);
}

/* Needs no keeper. */
unsigned int lbr_count_cpus_recording(void)
{
	atomic_t count = ATOMIC_INIT(0);

	on_each_cpu(count_if_recording, &count, true);
	return atomic_read(&count);
}

bool lbr_is_on(void)
{
	return lbr_was_on(lbr_rdmsr(lbr.control));
}

/*
 * For an LBR found off under an active keeper. perf stops the counters before the LBR and starts
 * them after it, so while they run, the culprit is a debug exception: on Intel each one clears
 * the enable bit. The caller rules out the first instructions of a PMI, which look the same.
 */
bool lbr_stopped_by_debug(void)
{
	return lbr_may_stop_at_debug() && lbr_rdmsr(LBR_MSR_GLOBAL_CTRL);
}

/* Since version 4 of Intel's PMU, and on AMD, a PMI freezes the LBR and leaves it enabled. */
bool lbr_frozen_by_pmi(void)
{
	return lbr.status && lbr_rdmsr(lbr.status) & STATUS_FROZEN;
}

/* perf lets one filter win on Intel. On AMD each new event overwrites it, and its end clears it. */
bool lbr_filter_is_arbitrated(void)
{
	return lbr.about.kind != LBRCAP_LBR_AMD_V2;
}

bool lbr_has_filter_of(const struct perf_event *keeper)
{
	return lbr_filter_is_arbitrated() ||
	       !((lbr_rdmsr(LBR_MSR_AMD_SELECT) ^ keeper->hw.branch_reg.config) & AMD_SELECT_BITS);
}

/* Without a table of filters for this CPU, perf claims no register and sifts only its samples. */
bool lbr_would_record_everything(const struct perf_event *keeper)
{
	return lbr.about.kind == LBRCAP_LBR_INTEL && keeper->hw.branch_reg.idx < 0;
}

bool lbr_would_record_nothing(const struct perf_event *keeper)
{
	return lbr.about.kind == LBRCAP_LBR_INTEL &&
	       (keeper->hw.branch_reg.config & INTEL_HIDES_ALL) == INTEL_HIDES_ALL;
}
