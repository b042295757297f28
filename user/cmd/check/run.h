/* SPDX-License-Identifier: GPL-2.0 */
/* --check: whether lbrcap works on this machine, and if not, what to do. */
#ifndef LBRCAP_CMD_CHECK_RUN_H
#define LBRCAP_CMD_CHECK_RUN_H

#include "cmd/options.h"

/* Returns the exit status, which is 0 only if the self-test has run and nothing has failed. */
int check_run(const struct options *options);

#endif
