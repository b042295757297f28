/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing the running kernel. */
#ifndef LBRCAP_CMD_TRACE_H
#define LBRCAP_CMD_TRACE_H

#include "cmd/options.h"

int live_run(const struct options *options);

#endif
