/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the counters (vpmu.c) and the branch records (vpmu_lbr.c) share. */
#ifndef I386_VPMU_STATE_H
#define I386_VPMU_STATE_H

#include "vpmu.h"

#define DEBUGCTL_LBR	    BIT_ULL(0)
#define DEBUGCTL_FREEZE_LBR BIT_ULL(11)
#define ARCH_LBR_ENABLE	    BIT_ULL(0)
#define AMD_LBR_ENABLE	    BIT_ULL(6)
#define STATUS_LBR_FROZEN   BIT_ULL(58)

#define MAX_DEPTH      32
#define COUNTERS       6
#define FIXED_COUNTERS 4
#define PREDICTOR_SIZE 4096

/* The legacy values are the format numbers that IA32_PERF_CAPABILITIES reports. */
enum layout {
	LBR_ABSENT = 0,
	LBR_PLAIN = 1,
	LBR_FLAGS = 3,
	LBR_FLAGS_TSX = 4,
	LBR_INFO = 5,
	LBR_TIME = 6,
	LBR_INFO_NO_TSX = 7,
	LBR_ARCH = 0x3f,
	LBR_AMD,
};

struct model {
	int number;
	enum layout layout;
	unsigned depth;
	unsigned version; /* of the counters; from 2 on they have global controls */
	bool call_stack;
	bool hybrid;
	bool topdown; /* a fourth fixed counter of slots, and their shares */
};

struct record {
	uint64_t from, to, info;
};

struct vpmu {
	const struct model *model; /* all that follows is saved with the guest */

	struct record stack[MAX_DEPTH];
	unsigned depth, top;
	uint64_t debugctl, select, arch_ctl, amd_cfg;
	uint64_t last_record_at, recorded;
	uint64_t predicted[PREDICTOR_SIZE];

	uint64_t evtsel[COUNTERS], counter[COUNTERS], fixed[FIXED_COUNTERS];
	uint64_t fixed_ctrl, global_ctrl, global_status;
	uint64_t counted_until;
	uint64_t deadline; /* until then no counter overflows, so branches needn't advance them */
	bool counted_in_user;

	uint64_t nmi_due; /* of a PMI that is skidding; or 0 */
	uint64_t xss;
	bool is_cycle_count_valid;
	uint32_t msr_reads, msr_writes, debug_traps, breakpoint_traps, lbr_saves;
};

static inline bool has_quirk(CPUX86State *env, enum vpmu_quirk quirk)
{
	return env_archcpu(env)->vpmu_quirks & BIT(quirk);
}

static inline bool in_user(const CPUX86State *env)
{
	return env->hflags & HF_CPL_MASK;
}

static inline bool lbr_is_enabled(const struct vpmu *pmu)
{
	return (pmu->debugctl & DEBUGCTL_LBR) | (pmu->arch_ctl & ARCH_LBR_ENABLE) |
	       (pmu->amd_cfg & AMD_LBR_ENABLE);
}

void lbr_record(CPUX86State *env, uint64_t from, uint64_t to, enum vpmu_branch kind,
		unsigned fusable);
void lbr_debug_exception(CPUX86State *env);
enum vpmu_access lbr_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *val);
enum vpmu_access lbr_wrmsr(CPUX86State *env, uint32_t msr, uint64_t val);

#endif
