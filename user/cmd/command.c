// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/say.h"
#include "cmd/command.h"

#define GRACE_MS 200 /* for a command that was about to end anyway */
#define TERM_MS	 3000

#define STATUS_CANT_RUN 127
#define STATUS_SIGNAL	128

static volatile sig_atomic_t child;

static void pass_on(int number)
{
	if (number == SIGTERM && child > 0)
		kill(child, number);
}

static void send_int(int fd, int value)
{
	send(fd, &value, sizeof(value), MSG_NOSIGNAL);
}

static int receive_int(int fd, int fallback)
{
	ssize_t got;
	int value;

	do
		got = recv(fd, &value, sizeof(value), MSG_WAITALL);
	while (got < 0 && errno == EINTR);
	return got == sizeof(value) ? value : fallback;
}

/* Returns 0 once the command has been executed, or an errno. */
static int spawn(char **argv)
{
	int ends[2], error;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return errno;
	child = fork();
	if (child < 0)
		return errno;
	if (child == 0) {
		execvp(argv[0], argv);
		send_int(ends[1], errno);
		_exit(STATUS_CANT_RUN);
	}
	close(ends[1]);
	error = receive_int(ends[0], 0);
	close(ends[0]);
	return error;
}

static NORETURN void supervise(int fd, char **argv)
{
	static const int signals[] = { SIGINT, SIGQUIT, SIGHUP, SIGTERM };
	int status = 0;
	pid_t ended;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* It has the reader's name, and so gets the signal of "pkill -USR1 lbrcap-read" too. */
	if (signal(SIGUSR1, pass_on) == SIG_IGN)
		signal(SIGUSR1, SIG_IGN);
	if (!receive_int(fd, false))
		_exit(EXIT_SUCCESS);
	/* Handlers, unlike SIG_IGN, aren't handed down to the command. */
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], pass_on) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	send_int(fd, spawn(argv));
	do
		ended = wait(&status);
	while (ended != child && (ended > 0 || errno == EINTR));
	send_int(fd, WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
	_exit(EXIT_SUCCESS);
}

void command_prepare(struct command *command, char **argv, bool stdout_to_stderr)
{
	int ends[2];

	signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("can't make a socket: %s", strerror(errno));
	command->name = argv[0];
	command->supervisor = fork();
	if (command->supervisor < 0)
		die("can't fork: %s", strerror(errno));
	if (command->supervisor == 0) {
		close(ends[0]);
		if (stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		supervise(ends[1], argv);
	}
	close(ends[1]);
	command->fd = ends[0];
}

bool command_start(struct command *command)
{
	int error;

	command->has_started = true;
	send_int(command->fd, true);
	error = receive_int(command->fd, ECHILD);
	if (error)
		say("can't run '%s': %s\n  check the name, the PATH and the file's mode",
		    command->name, strerror(error));
	return !error;
}

static bool ends_within(const struct command *command, int milliseconds)
{
	struct pollfd end = { .fd = command->fd, .events = POLLIN };
	int ready;

	do
		ready = poll(&end, 1, milliseconds);
	while (ready < 0 && errno == EINTR);
	return ready > 0;
}

bool command_has_ended(const struct command *command)
{
	return ends_within(command, GRACE_MS);
}

int command_finish(struct command *command)
{
	int status;

	if (!command_has_ended(command)) {
		kill(command->supervisor, SIGTERM);
		if (!ends_within(command, TERM_MS)) {
			say("'%s' ignores SIGTERM, and goes on running", command->name);
			return -1;
		}
	}
	status = receive_int(command->fd, -1);
	waitpid(command->supervisor, NULL, 0);
	close(command->fd);
	return status;
}
