/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_PROCESSOR_H
#define LBRCAP_COMPAT_PROCESSOR_H

#include <asm/msr.h>
#include <asm/nospec-branch.h>
#include <asm/processor.h>

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* Since 5.18 objtool wants this where code has its address taken, and no indirect branch leads. */
#ifndef ANNOTATE_NOENDBR
#define ANNOTATE_NOENDBR ""
#endif

#endif
