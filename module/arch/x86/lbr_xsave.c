// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>

#include "arch/x86/lbr.h"
#include "arch/x86/lbr_xsave.h"
#include "compat/processor.h"

#define MSR_XSS	      0xda0 /* the supervisor's state that the kernel lets XSAVES cover */
#define LEAF_XSTATE   0xd
#define LBR_COMPONENT 15

/* What XSAVES writes for the LBR alone. An entry has the layout of its three MSRs, as ours does. */
struct area {
	u8 legacy[512];
	u64 saved; /* a bit for each component */
	u64 rest_of_header[7];
	u64 control, depth, last_event[3];
	struct lbrcap_branch entries[LBRCAP_MAX_DEPTH];
} __aligned(64);

static struct area __percpu *areas;

/* Nothing is saved if the LBR is in its initial state, or while KVM has a guest's XSS loaded. */
static struct lbrcap_branch *save(struct area *area)
{
	asm volatile("xsaves64 %0" : "+m"(*area) : "a"(1 << LBR_COMPONENT), "d"(0));
	return area->saved & BIT(LBR_COMPONENT) ? area->entries : NULL;
}

struct lbrcap_branch *lbr_xsave(void)
{
	struct area __percpu *all = READ_ONCE(areas);

	return all ? save(this_cpu_ptr(all)) : NULL;
}

static bool is_offered(void)
{
	u32 low, high, size, ignored;

	if (lbr.about.kind != LBRCAP_LBR_INTEL_ARCH || rdmsr_safe(MSR_XSS, &low, &high) ||
	    !(low & BIT(LBR_COMPONENT)))
		return false;
	cpuid_count(LEAF_XSTATE, LBR_COMPONENT, &size, &ignored, &ignored, &ignored);
	return size <= sizeof(struct area) - offsetof(struct area, control);
}

/* An empty LBR would prove nothing. */
static bool agrees_with_msrs(const struct lbrcap_branch *entries)
{
	unsigned int age;

	for (age = 0; entries && age < lbr.about.depth; age++)
		if (entries[age].from != lbr_rdmsr(lbr.from + age) ||
		    entries[age].to != lbr_rdmsr(lbr.to + age) ||
		    entries[age].flags != lbr_rdmsr(lbr.info + age) >> 32)
			return false;
	return entries && entries->to;
}

static bool passes_test(struct area __percpu *all)
{
	unsigned long flags;
	bool passes;
	u64 control;

	local_irq_save(flags);
	control = lbr_freeze();
	passes = agrees_with_msrs(save(this_cpu_ptr(all)));
	if (lbr_was_on(control))
		lbr_resume(control);
	local_irq_restore(flags);
	return passes;
}

void lbr_xsave_begin(void)
{
	struct area __percpu *all = is_offered() ? alloc_percpu(struct area) : NULL;

	if (all && passes_test(all))
		WRITE_ONCE(areas, all);
	else
		free_percpu(all);
}

void lbr_xsave_end(void)
{
	free_percpu(areas);
	areas = NULL;
}
