// SPDX-License-Identifier: GPL-2.0
#include "capture/cpu.h"

DEFINE_PER_CPU(struct capture_cpu, capture_cpu);
u32 branch_filter __read_mostly;
