/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_PROCESSOR_H
#define LBRCAP_COMPAT_PROCESSOR_H

#include <asm/msr.h>
#include <asm/processor.h>

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#endif
