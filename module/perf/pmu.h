/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_PERF_PMU_H
#define LBRCAP_PERF_PMU_H

int pmu_init(void);
void pmu_exit(void);

#endif
