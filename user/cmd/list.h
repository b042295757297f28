/* SPDX-License-Identifier: GPL-2.0 */
/* --list and --perf-event: the sites, with nothing attached. */
#ifndef LBRCAP_CMD_LIST_H
#define LBRCAP_CMD_LIST_H

#include "cmd/options.h"

int list_run(const struct options *options);

#endif
