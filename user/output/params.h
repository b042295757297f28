/* SPDX-License-Identifier: GPL-2.0 */
/* A hit's arguments, by the names and types of its site's parameters. */
#ifndef LBRCAP_OUTPUT_PARAMS_H
#define LBRCAP_OUTPUT_PARAMS_H

#include "base/buf.h"
#include "model/hit.h"

/* A line for each, such as "int fd = 3". */
void text_params(struct buf *buf, const struct hit *hit);
void json_params(struct buf *buf, const struct hit *hit);
/* In quotes, and marked if the module has cut it. */
void text_string(struct buf *buf, const char *string);

#endif
