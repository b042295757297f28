/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_PROCESSOR_H
#define LBRCAP_COMPAT_PROCESSOR_H

#include <asm/msr.h>
#include <asm/processor.h>

#ifdef HAVE_NOSPEC_HEADER
#include <asm/nospec-branch.h>
#endif

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#if defined(HAVE_OBJTOOL_HEADER)
#include <linux/objtool.h>
#elif defined(HAVE_FRAME_HEADER)
#include <linux/frame.h>
#else
#define STACK_FRAME_NON_STANDARD(function)
#endif

/* A member of irq_stat. */
#ifdef HAVE_IRQ_COUNTS
#define APIC_TIMER_COUNT counts[IRQ_COUNT_APIC_TIMER]
#else
#define APIC_TIMER_COUNT apic_timer_irqs
#endif

/* Since 5.18 objtool wants this where code has its address taken, and no indirect branch leads. */
#ifndef ANNOTATE_NOENDBR
#define ANNOTATE_NOENDBR ""
#endif

#endif
