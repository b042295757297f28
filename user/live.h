/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing the running kernel. */
#ifndef LBRCAP_LIVE_H
#define LBRCAP_LIVE_H

#include "options.h"

int live_run(const struct options *options);

#endif
