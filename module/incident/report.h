/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_INCIDENT_REPORT_H
#define LBRCAP_INCIDENT_REPORT_H

#include "capture/trim.h"

void report_init(void);
/* Prints the current task's history, as docs/crashes.md specifies. Wherever printk() may be. */
void report_history(const char *incident, const struct history *history);

#endif
