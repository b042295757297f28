/* SPDX-License-Identifier: GPL-2.0 */
/* The COMMAND, run below a supervisor that adopts whatever it leaves behind. */
#ifndef LBRCAP_CMD_COMMAND_H
#define LBRCAP_CMD_COMMAND_H

#include <sys/types.h>

#include "base/util.h"

struct command {
	const char *name;
	pid_t supervisor; /* the ancestor of all that is to be traced */
	int fd;		  /* readable once the command has ended */
	bool has_started; /* or has failed to */
};

/* Forks the supervisor, which waits, and ends with the reader if that never calls the next. */
void command_prepare(struct command *command, char **argv, bool stdout_to_stderr);
/* Returns false, and says why, if it can't be run. */
bool command_start(struct command *command);
/* Waits a moment for that. */
bool command_has_ended(const struct command *command);
/* Ends it if need be. Returns its status as a shell would, or -1 if it goes on running. */
int command_finish(struct command *command);

#endif
