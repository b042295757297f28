/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the options' values into numbers, lists and specifications. */
#ifndef LBRCAP_CMD_OPTION_VALUES_H
#define LBRCAP_CMD_OPTION_VALUES_H

#include "cmd/option_table.h"

/* Both end the program on wrong usage. */
void set_value(struct options *options, enum option_id id, const char *value);
NORETURN void bad_value(enum option_id id, const char *value, const char *wanted);

#endif
