/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the command line, and checks its options against each other. */
#ifndef LBRCAP_CMD_COMMAND_LINE_H
#define LBRCAP_CMD_COMMAND_LINE_H

#include "cmd/options.h"

/* Ends the program on wrong usage, and after --help and --version. */
void options_parse(struct options *options, int argc, char **argv);
/* NULL if the format has no such output. */
const struct sink_ops *options_sink(const struct options *options, bool is_about_failures);

#endif
