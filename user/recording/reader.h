/* SPDX-License-Identifier: GPL-2.0 */
/* Showing a recording. Nothing in the file is trusted. */
#ifndef LBRCAP_RECORDING_READER_H
#define LBRCAP_RECORDING_READER_H

#include "cmd/options.h"

int replay_run(const struct options *options);
/* The same from an open file, which it leaves open. */
int replay_fd(const struct options *options, int fd);

#endif
