/* SPDX-License-Identifier: GPL-2.0 */
/* --read, where the file is a kernel's log. */
#ifndef LBRCAP_CMD_READ_LOG_H
#define LBRCAP_CMD_READ_LOG_H

#include "cmd/pipeline.h"

/* @first is what has been read of @fd already. Returns false, and has said why, if it failed. */
bool read_log(struct pipeline *pipeline, const char *name, int fd, const struct buf *first);

#endif
