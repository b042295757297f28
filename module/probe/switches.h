/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's two master switches: the sysctl kernel.ftrace_enabled, and kprobes/enabled in
 * debugfs. Either silences probes, and tells their owners nothing. Under the probe lock.
 */
#ifndef LBRCAP_PROBE_SWITCHES_H
#define LBRCAP_PROBE_SWITCHES_H

#include "base/refusal.h"
#include "capture/hit.h"

#define SWITCH_FTRACE  BIT(0)
#define SWITCH_KPROBES BIT(1) /* also keeps the gate registered */
#define SWITCH_HOOKS   BIT(2) /* ftrace's, which newer kernels check only as a hook is armed */

/* Refuses unless the @needed switches are on. Where the kernel allows, ftrace then stays on. */
int switches_get(struct probe *probe, unsigned int needed, struct refusal *why);
void switches_put(struct probe *probe);
/* Stops watching, if nobody needs it. That is slow, so it waits for the end of a request. */
void switches_rest(void);

/* Takes note if kprobes are off now. */
void switches_look(void);
/* Whether a switch that the probe needs has been seen off since switches_get(). */
bool switches_were_off(const struct probe *probe);

int switches_refuse_ftrace(struct refusal *why);
/* Whether that has been called since the request to attach began. */
bool switches_found_ftrace_off(void);
void switches_begin_request(void);

#endif
