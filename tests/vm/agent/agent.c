// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's process 1: runs the host's commands and passes their output back.
 *
 * Messages travel through the emulator's channel (emulator/channel.c), and the host announces
 * each of its own with one byte on the second serial port. The agent sleeps in poll(), so it
 * adds nothing to a test that counts epoll calls. machine/channel.py is the other end.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define LEAF_SEND    0x4c425201
#define LEAF_RECEIVE 0x4c425202
#define MAX_STREAMS  512

enum type {
	RUN, /* from the host: a shell command, a zero byte, and its standard input */
	STDOUT,
	STDERR,
	SIGNAL,	 /* from the host: @value is the signal, and @pid as for kill() */
	STARTED, /* also sent once with pid 1, when the agent is ready */
	EXITED,	 /* @value is the wait status */
};

struct message {
	int32_t type, pid, value;
	uint32_t length; /* of the data that follows */
};

enum {
	DOORBELL,
	CHILDREN,
	FIRST_STREAM
};

static struct pollfd polled[MAX_STREAMS];
static struct message streams[MAX_STREAMS]; /* the type and pid of each polled pipe */
static int polled_count = FIRST_STREAM;

static void transfer(long leaf, void *data, size_t length)
{
	while (length) {
		long moved = leaf;

		asm volatile("cpuid" : "+a"(moved) : "b"(data), "c"(length) : "memory");
		if (moved <= 0)
			errx(1, "the host has gone");
		data += moved;
		length -= moved;
	}
}

static void tell(struct message message, void *data)
{
	transfer(LEAF_SEND, &message, sizeof(message));
	transfer(LEAF_SEND, data, message.length);
}

/* Passes on up to one pipeful. */
static void forward(int stream)
{
	static char data[65536];
	ssize_t length = read(polled[stream].fd, data, sizeof(data));

	if (length > 0) {
		streams[stream].length = length;
		tell(streams[stream], data);
	} else if (length == 0) {
		close(polled[stream].fd);
		polled_count--;
		polled[stream] = polled[polled_count];
		streams[stream] = streams[polled_count];
	}
}

/* Returns the end to write to. */
static int open_stream(enum type type)
{
	int ends[2];

	if (polled_count == MAX_STREAMS || pipe2(ends, O_CLOEXEC))
		errx(1, "too many commands at once");
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	streams[polled_count] = (struct message){ .type = type };
	polled[polled_count++] = (struct pollfd){ .fd = ends[0], .events = POLLIN };
	return ends[1];
}

static int open_input(const char *data, size_t length)
{
	char path[] = "/stdin-XXXXXX";
	int fd = length ? mkostemp(path, O_CLOEXEC) : open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (fd < 0 || (length && (unlink(path) || pwrite(fd, data, length, 0) != (ssize_t)length)))
		err(1, "standard input");
	return fd;
}

static void run(const char *command, size_t length)
{
	size_t skip = strlen(command) + 1;
	int fds[3];
	sigset_t none;
	pid_t pid;

	fds[0] = open_input(command + skip, length - skip);
	fds[1] = open_stream(STDOUT);
	fds[2] = open_stream(STDERR);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid == 0) {
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		setsid();
		for (int i = 0; i < 3; i++)
			dup2(fds[i], i);
		execl("/bin/sh", "sh", "-c", command, NULL);
		err(127, "/bin/sh");
	}
	for (int i = 0; i < 3; i++)
		close(fds[i]);
	streams[polled_count - 1].pid = streams[polled_count - 2].pid = pid;
	tell((struct message){ .type = STARTED, .pid = pid }, NULL);
}

static void obey(void)
{
	struct message message = { 0 };
	char ring, *data;

	if (read(polled[DOORBELL].fd, &ring, 1) != 1)
		return;
	transfer(LEAF_RECEIVE, &message, sizeof(message));
	if (message.type == SIGNAL) {
		kill(message.pid, message.value);
		return;
	}
	data = calloc(1, message.length + 1);
	if (!data)
		err(1, "a command of %u bytes", message.length);
	transfer(LEAF_RECEIVE, data, message.length);
	run(data, message.length);
	free(data);
}

static void reap(void)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(polled[CHILDREN].fd, &info, sizeof(info)) < 0)
		err(1, "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		for (int i = polled_count - 1; i >= FIRST_STREAM; i--)
			if (streams[i].pid == pid)
				forward(i);
		tell((struct message){ .type = EXITED, .pid = pid, .value = status }, NULL);
	}
}

static int open_doorbell(void)
{
	int fd = open("/dev/ttyS1", O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct termios settings;

	if (fd < 0 || tcgetattr(fd, &settings))
		err(1, "/dev/ttyS1");
	cfmakeraw(&settings);
	tcsetattr(fd, TCSANOW, &settings);
	return fd;
}

int main(void)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	polled[CHILDREN] = (struct pollfd){ signalfd(-1, &child, SFD_CLOEXEC), POLLIN, 0 };
	polled[DOORBELL] = (struct pollfd){ open_doorbell(), POLLIN, 0 };
	tell((struct message){ .type = STARTED, .pid = 1 }, NULL);

	for (;;) {
		if (poll(polled, polled_count, -1) < 0)
			continue;
		for (int i = polled_count - 1; i >= FIRST_STREAM; i--)
			if (polled[i].revents)
				forward(i);
		if (polled[CHILDREN].revents)
			reap();
		if (polled[DOORBELL].revents)
			obey();
	}
}
