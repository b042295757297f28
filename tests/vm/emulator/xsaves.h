/* SPDX-License-Identifier: GPL-2.0-or-later */
/* XSAVES and XRSTORS, which QEMU lacks. fpu_helper.c ends with this, for its static functions. */
#include "vpmu.h"

#define COMPACTED BIT_ULL(63)
#define XO(field) offsetof(X86XSaveArea, field)

/* Components lie back to back, in the order of their bits. */
static target_ulong compacted_offset(uint64_t layout, uint64_t component)
{
	layout &= component - 1;
	return XO(avx_state) + (layout & XSTATE_YMM_MASK ? sizeof(XSaveAVX) : 0) +
	       (layout & XSTATE_PKRU_MASK ? sizeof(XSavePKRU) : 0);
}

void helper_xsaves(CPUX86State *env, target_ulong ptr, uint64_t mask)
{
	uintptr_t ra = GETPC();

	mask &= env->xcr0 | vpmu_xss(env, ra);
	do_xsave(env, ptr, mask & ~XSTATE_PKRU_MASK, -1, -1, ra);
	if (mask & XSTATE_PKRU_MASK)
		do_xsave_pkru(env, ptr + compacted_offset(mask, XSTATE_PKRU_MASK), ra);
	if (mask & VPMU_XSTATE_LBR)
		vpmu_xsave_lbr(env, ptr + compacted_offset(mask, VPMU_XSTATE_LBR), ra);
	cpu_stq_data_ra(env, ptr + XO(header.xstate_bv), mask, ra);
	cpu_stq_data_ra(env, ptr + XO(header.xcomp_bv), mask | COMPACTED, ra);
}

void helper_xrstors(CPUX86State *env, target_ulong ptr, uint64_t mask)
{
	uintptr_t ra = GETPC();
	uint64_t known = env->xcr0 | vpmu_xss(env, ra);
	uint64_t layout = cpu_ldq_data_ra(env, ptr + XO(header.xcomp_bv), ra);
	uint64_t saved = cpu_ldq_data_ra(env, ptr + XO(header.xstate_bv), ra);

	if (ptr & 63 || (layout & ~known) != COMPACTED || saved & ~layout)
		raise_exception_ra(env, EXCP0D_GPF, ra);
	mask &= known;
	saved &= mask;
	if (saved & XSTATE_FP_MASK) {
		do_xrstor_fpu(env, ptr, ra);
	} else if (mask & XSTATE_FP_MASK) {
		do_fninit(env);
		memset(env->fpregs, 0, sizeof(env->fpregs));
	}
	if (saved & XSTATE_SSE_MASK) {
		do_xrstor_mxcsr(env, ptr, ra);
		do_xrstor_sse(env, ptr, ra);
	} else if (mask & XSTATE_SSE_MASK) {
		cpu_set_mxcsr(env, 0x1f80);
		do_clear_sse(env);
	}
	if (saved & XSTATE_YMM_MASK)
		do_xrstor_ymmh(env, ptr + XO(avx_state), ra);
	else if (mask & XSTATE_YMM_MASK)
		do_clear_ymmh(env);
	if (mask & XSTATE_PKRU_MASK) {
		env->pkru = 0;
		if (saved & XSTATE_PKRU_MASK)
			do_xrstor_pkru(env, ptr + compacted_offset(layout, XSTATE_PKRU_MASK), ra);
		tlb_flush(env_cpu(env));
	}
	if (mask & VPMU_XSTATE_LBR)
		vpmu_xrstor_lbr(env,
				saved & VPMU_XSTATE_LBR ?
					ptr + compacted_offset(layout, VPMU_XSTATE_LBR) :
					0,
				ra);
}
