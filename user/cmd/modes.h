/* SPDX-License-Identifier: GPL-2.0 */
/* What the program can do. Each returns the exit status. */
#ifndef LBRCAP_CMD_MODES_H
#define LBRCAP_CMD_MODES_H

#include "cmd/options.h"

int trace_run(const struct options *options);
int read_run(const struct options *options);
/* The same from an open file, which it leaves open. */
int read_fd(const struct options *options, int fd);
/* --list and --perf-event: the sites, with nothing attached. */
int list_run(const struct options *options);
/* --check: the status is 0 only if the self-test has run and nothing has failed. */
int check_run(const struct options *options);

#endif
