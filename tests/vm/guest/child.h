/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CHILD_H
#define CHILD_H

#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

/* Forks a command that waits for SIGCONT before its exec. */
static inline pid_t start_stopped(char **command)
{
	pid_t child = fork();

	if (child == 0) {
		raise(SIGSTOP);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (child < 0 || waitpid(child, NULL, WUNTRACED) < 0)
		err(1, "fork");
	return child;
}

#endif
