// SPDX-License-Identifier: GPL-2.0-or-later
/* The Last Branch Records of the emulated CPU, in each vendor's register layouts. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "vpmu_state.h"

#define ATOM_LBR_FROM0	      0x040
#define INTEL_LBR_SELECT      0x1c8
#define INTEL_LBR_TOS	      0x1c9
#define DEBUGCTL	      0x1d9
#define INTEL_LBR_FROM0	      0x680
#define HASWELL_LIMIT_REASONS 0x690
#define INTEL_LBR_TO0	      0x6c0
#define ATOM_LBR_TO0	      0x060
#define INTEL_LBR_INFO0	      0xdc0
#define ARCH_LBR_INFO0	      0x1200
#define ARCH_LBR_CTL	      0x14ce
#define ARCH_LBR_DEPTH	      0x14cf
#define ARCH_LBR_FROM0	      0x1500
#define ARCH_LBR_TO0	      0x1600
#define AMD_LBR_SELECT	      0xc000010e
#define AMD_DBG_EXTN_CFG      0xc000010f
#define AMD_LBR_FROM0	      0xc0010300

#define SELECT_FILTERS	    0x1ffULL
#define SELECT_CALL_STACK   BIT_ULL(9)
#define ARCH_LBR_CALL_STACK BIT_ULL(3)
#define ARCH_LBR_CTL_VALID  0x7f000fULL
#define ARCH_CYCLES_VALID   BIT_ULL(60)
#define AMD_TO_VALID	    BIT_ULL(63)
#define AMD_TO_SPECULATIVE  BIT_ULL(62)
#define AMD_TO_ERRATUM	    BIT_ULL(61)

static const uint8_t arch_filter_bit[] = {
	[VPMU_JCC] = 16,      [VPMU_REL_JMP] = 17, [VPMU_IND_JMP] = 18, [VPMU_REL_CALL] = 19,
	[VPMU_IND_CALL] = 20, [VPMU_RET] = 21,	   [VPMU_FAR] = 22,
};

static const uint8_t arch_branch_type[] = {
	[VPMU_JCC] = 0,	     [VPMU_IND_JMP] = 1, [VPMU_REL_JMP] = 2, [VPMU_IND_CALL] = 3,
	[VPMU_REL_CALL] = 4, [VPMU_RET] = 5,	 [VPMU_FAR] = 8,
};

/* The privilege filter looks at the ring in which the branch ends. */
static bool is_recorded(const struct vpmu *pmu, enum vpmu_branch kind, bool user)
{
	uint64_t suppress = BIT_ULL(user) | BIT_ULL(2 + kind);

	if (pmu->global_status & STATUS_LBR_FROZEN)
		return false;
	switch (pmu->model->layout) {
	case LBR_ABSENT:
		return false;
	case LBR_ARCH: {
		uint64_t need =
			ARCH_LBR_ENABLE | BIT_ULL(1 + user) | BIT_ULL(arch_filter_bit[kind]);

		return (pmu->arch_ctl & need) == need;
	}
	case LBR_AMD:
		return (pmu->amd_cfg & AMD_LBR_ENABLE) && !(pmu->select & suppress);
	default:
		return (pmu->debugctl & DEBUGCTL_LBR) && !(pmu->select & suppress);
	}
}

static bool in_call_stack_mode(const struct vpmu *pmu)
{
	return (pmu->arch_ctl & ARCH_LBR_CALL_STACK) || (pmu->select & SELECT_CALL_STACK);
}

static struct record encode(enum layout layout, uint64_t from, uint64_t to, enum vpmu_branch kind,
			    uint64_t missed, uint64_t cycles)
{
	switch (layout) {
	case LBR_PLAIN:
		return (struct record){ from, to };
	case LBR_FLAGS:
		return (struct record){ deposit64(from, 63, 1, missed), to };
	case LBR_FLAGS_TSX:
		return (struct record){ deposit64(from, 61, 3, missed << 2), to };
	case LBR_TIME:
		return (struct record){ deposit64(from, 63, 1, missed),
					deposit64(to, 48, 16, cycles) };
	case LBR_ARCH:
		return (struct record){ from, to,
					missed << 63 | ARCH_CYCLES_VALID |
						(uint64_t)arch_branch_type[kind] << 56 | cycles };
	case LBR_AMD:
		return (struct record){ deposit64(from, 63, 1, missed), deposit64(to, 61, 3, 4) };
	default:
		return (struct record){ from, to, missed << 63 | cycles };
	}
}

static void push(struct vpmu *pmu, struct record record)
{
	pmu->top = pmu->top + 1 < pmu->depth ? pmu->top + 1 : 0;
	pmu->stack[pmu->top] = record;
}

/*
 * What an AMD CPU may do to a record, at fixed intervals: put a wrong-path or an erratum 1452
 * record before it, mark it speculative, and name the instruction fused with the branch.
 * The false records lead to their own source, which no real branch in a test does.
 */
static void add_amd_noise(struct vpmu *pmu, struct record *record, unsigned fusable)
{
	uint64_t nowhere = extract64(record->from, 0, 61);

	pmu->recorded++;
	if (pmu->recorded % 5 == 0)
		push(pmu, (struct record){ record->from, nowhere | AMD_TO_SPECULATIVE });
	if (pmu->recorded % 7 == 0)
		push(pmu, (struct record){ record->from, nowhere | AMD_TO_VALID | AMD_TO_ERRATUM });
	if (pmu->recorded % 2 == 0)
		record->to |= AMD_TO_SPECULATIVE;
	record->from -= fusable;
}

/* @fusable is the length of the instruction that falls into a conditional branch, or 0. */
void lbr_record(CPUX86State *env, uint64_t from, uint64_t to, enum vpmu_branch kind,
		unsigned fusable)
{
	struct vpmu *pmu = env->vpmu;
	enum layout layout = pmu->model->layout;
	uint64_t *predicted = &pmu->predicted[from % PREDICTOR_SIZE];
	bool missed = *predicted != to; /* it goes elsewhere than the last time */
	struct record record;

	*predicted = to;
	if (!is_recorded(pmu, kind, in_user(env)))
		return;
	if (kind == VPMU_RET && in_call_stack_mode(pmu)) {
		pmu->stack[pmu->top] = (struct record){ 0 };
		pmu->top = (pmu->top + pmu->depth - 1) % pmu->depth;
		return;
	}
	/* Architectural LBR hides a source that lies in a ring which isn't being recorded. */
	if (layout == LBR_ARCH && kind == VPMU_FAR &&
	    !(pmu->arch_ctl & BIT_ULL(1 + pmu->counted_in_user)))
		from = -1;

	record = encode(layout, from, to, kind, missed,
			MIN(env->retired - pmu->last_record_at, 0xffff));
	pmu->last_record_at = env->retired;
	if (layout == LBR_ARCH && !pmu->is_cycle_count_valid)
		record.info &= ~ARCH_CYCLES_VALID;
	pmu->is_cycle_count_valid = true;
	if (layout == LBR_AMD && has_quirk(env, VPMU_AMD_NOISE))
		add_amd_noise(pmu, &record, fusable);
	push(pmu, record);
}

/* Intel CPUs turn recording off when they raise a debug exception. KVM injects one without. */
void lbr_debug_exception(CPUX86State *env)
{
	if (IS_AMD_CPU(env) || has_quirk(env, VPMU_KVM_DEBUG))
		return;
	if (has_quirk(env, VPMU_REPEAT_NEWEST) && lbr_is_enabled(env->vpmu))
		push(env->vpmu, env->vpmu->stack[env->vpmu->top]);
	env->vpmu->debugctl &= ~DEBUGCTL_LBR;
	env->vpmu->arch_ctl &= ~ARCH_LBR_ENABLE;
}

/* Architectural and AMD records are numbered by age; legacy ones by their place in the ring. */
static struct record *by_age(struct vpmu *pmu, unsigned age)
{
	return &pmu->stack[(pmu->top + pmu->depth - age) % pmu->depth];
}

/* The control, the depth, the last event's record, and then the records by age. */
void vpmu_xsave_lbr(CPUX86State *env, uint64_t to, uintptr_t ra)
{
	struct vpmu *pmu = env->vpmu;
	uint64_t words[VPMU_XSTATE_LBR_SIZE / 8] = { pmu->arch_ctl, pmu->depth };

	for (unsigned age = 0; age < pmu->depth && !has_quirk(env, VPMU_BAD_XSAVES); age++)
		memcpy(&words[5 + 3 * age], by_age(pmu, age), sizeof(struct record));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		cpu_stq_data_ra(env, to + 8 * i, words[i], ra);
	pmu->lbr_saves++;
}

void vpmu_xrstor_lbr(CPUX86State *env, uint64_t from, uintptr_t ra)
{
	struct vpmu *pmu = env->vpmu;
	uint64_t words[VPMU_XSTATE_LBR_SIZE / 8] = { 0 };

	for (size_t i = 0; from && i < ARRAY_SIZE(words); i++)
		words[i] = cpu_ldq_data_ra(env, from + 8 * i, ra);
	pmu->arch_ctl = words[0];
	for (unsigned age = 0; age < pmu->depth; age++)
		memcpy(by_age(pmu, age), &words[5 + 3 * age], sizeof(struct record));
}

static uint64_t *arch_register(struct vpmu *pmu, uint32_t msr)
{
	if (msr - ARCH_LBR_FROM0 < pmu->depth)
		return &by_age(pmu, msr - ARCH_LBR_FROM0)->from;
	if (msr - ARCH_LBR_TO0 < pmu->depth)
		return &by_age(pmu, msr - ARCH_LBR_TO0)->to;
	if (msr - ARCH_LBR_INFO0 < pmu->depth)
		return &by_age(pmu, msr - ARCH_LBR_INFO0)->info;
	return msr == ARCH_LBR_CTL ? &pmu->arch_ctl : NULL;
}

static uint64_t *amd_register(struct vpmu *pmu, uint32_t msr)
{
	if (msr - AMD_LBR_FROM0 < 2 * pmu->depth) {
		struct record *record = by_age(pmu, (msr - AMD_LBR_FROM0) / 2);

		return msr & 1 ? &record->to : &record->from;
	}
	if (msr == AMD_LBR_SELECT)
		return &pmu->select;
	return msr == AMD_DBG_EXTN_CFG ? &pmu->amd_cfg : NULL;
}

static uint64_t *legacy_register(struct vpmu *pmu, uint32_t msr)
{
	enum layout layout = pmu->model->layout;
	uint32_t from = pmu->depth == 8 ? ATOM_LBR_FROM0 : INTEL_LBR_FROM0;
	uint32_t to = pmu->depth == 8 ? ATOM_LBR_TO0 : INTEL_LBR_TO0;

	if (msr - from < pmu->depth)
		return &pmu->stack[msr - from].from;
	if (msr - to < pmu->depth)
		return &pmu->stack[msr - to].to;
	if (msr - INTEL_LBR_INFO0 < pmu->depth && (layout == LBR_INFO || layout == LBR_INFO_NO_TSX))
		return &pmu->stack[msr - INTEL_LBR_INFO0].info;
	return msr == INTEL_LBR_SELECT ? &pmu->select : NULL;
}

static uint64_t *lbr_register(struct vpmu *pmu, uint32_t msr)
{
	if (msr == DEBUGCTL)
		return &pmu->debugctl;
	switch (pmu->model->layout) {
	case LBR_ABSENT:
		return NULL;
	case LBR_ARCH:
		return arch_register(pmu, msr);
	case LBR_AMD:
		return amd_register(pmu, msr);
	default:
		return legacy_register(pmu, msr);
	}
}

/* The LBR registers of every layout fault on a CPU that lacks them, as in silicon. */
static enum vpmu_access absent(uint32_t msr)
{
	static const struct {
		uint32_t first, count;
	} ranges[] = {
		{ ATOM_LBR_FROM0, 8 },	 { ATOM_LBR_TO0, 8 },	{ INTEL_LBR_SELECT, 2 },
		{ INTEL_LBR_FROM0, 32 }, { INTEL_LBR_TO0, 32 }, { INTEL_LBR_INFO0, 32 },
		{ ARCH_LBR_FROM0, 64 },	 { ARCH_LBR_TO0, 64 },	{ ARCH_LBR_INFO0, 64 },
		{ ARCH_LBR_CTL, 2 },	 { AMD_LBR_SELECT, 2 }, { AMD_LBR_FROM0, 64 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (msr - ranges[i].first < ranges[i].count)
			return VPMU_FAULT;
	return VPMU_NOT_OURS;
}

static bool has_tos(const struct vpmu *pmu)
{
	return pmu->model->layout >= LBR_PLAIN && pmu->model->layout <= LBR_INFO_NO_TSX;
}

enum vpmu_access lbr_rdmsr(CPUX86State *env, uint32_t msr, uint64_t *val)
{
	struct vpmu *pmu = env->vpmu;
	const uint64_t *reg;

	if (!pmu)
		return absent(msr);
	reg = lbr_register(pmu, msr);
	if (reg)
		*val = *reg;
	else if (msr == INTEL_LBR_TOS && has_tos(pmu))
		*val = pmu->top;
	else if (msr == ARCH_LBR_DEPTH && pmu->model->layout == LBR_ARCH)
		*val = pmu->depth;
	else if (msr == HASWELL_LIMIT_REASONS && pmu->model->layout == LBR_FLAGS_TSX)
		*val = 0; /* an unrelated register, where a seventeenth FROM would be */
	else
		return absent(msr);
	return VPMU_DONE;
}

static uint64_t reserved_bits(CPUX86State *env, uint32_t msr)
{
	const struct model *model = env->vpmu->model;

	switch (msr) {
	case DEBUGCTL:
		return IS_AMD_CPU(env) && model->layout != LBR_AMD ? DEBUGCTL_FREEZE_LBR : 0;
	case INTEL_LBR_SELECT:
	case AMD_LBR_SELECT:
		return ~(SELECT_FILTERS | (model->call_stack ? SELECT_CALL_STACK : 0));
	case ARCH_LBR_CTL:
		return ~ARCH_LBR_CTL_VALID;
	default:
		return 0;
	}
}

enum vpmu_access lbr_wrmsr(CPUX86State *env, uint32_t msr, uint64_t val)
{
	struct vpmu *pmu = env->vpmu;
	uint64_t *reg;

	if (!pmu)
		return absent(msr);
	if (val & reserved_bits(env, msr))
		return VPMU_FAULT;
	reg = lbr_register(pmu, msr);
	pmu->is_cycle_count_valid &= msr != ARCH_LBR_CTL;
	if (reg) {
		*reg = val;
	} else if (msr == INTEL_LBR_TOS && has_tos(pmu)) {
		pmu->top = val % pmu->depth;
	} else if (msr == ARCH_LBR_DEPTH && pmu->model->layout == LBR_ARCH) {
		if (!val || val % 8 || val > MAX_DEPTH)
			return VPMU_FAULT;
		pmu->depth = val;
		pmu->top = 0;
		memset(pmu->stack, 0, sizeof(pmu->stack));
	} else {
		return absent(msr);
	}
	return VPMU_DONE;
}
