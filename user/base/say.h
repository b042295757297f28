/* SPDX-License-Identifier: GPL-2.0 */
/* Messages on stderr. After the first line, the cause and the next step begin with "\n  ". */
#ifndef LBRCAP_BASE_SAY_H
#define LBRCAP_BASE_SAY_H

#include "base/util.h"

#define EXIT_USAGE 2

PRINTF(1) void say(const char *format, ...);
#define die(...) (say(__VA_ARGS__), exit(EXIT_FAILURE))
#define die_usage(format, ...) \
	(say(format "\n  see 'lbrcap-read --help'", ##__VA_ARGS__), exit(EXIT_USAGE))

#endif
