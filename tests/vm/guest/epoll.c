// SPDX-License-Identifier: GPL-2.0
/* An epoll workload. It fails unless each call gives the result that it should. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const char usage[] =
	"usage: epoll MODE N\n"
	"  wait     N calls of epoll_wait that return at once\n"
	"  invalid  N calls of epoll_wait with maxevents 0 (EINVAL)\n"
	"  sleep    N threads asleep in epoll_wait at the same time, then woken\n"
	"  file     N calls of epoll_ctl on a regular file (EPERM)\n"
	"  ctl      N rounds of epoll_ctl: add, EEXIST, EPERM, modify, delete, ENOENT";

static int epoll, event, file;

static void expect(int result, int error, const char *call)
{
	if ((result < 0 ? errno : 0) != error)
		errx(1, "%s gave %d (%s)", call, result, strerror(errno));
}

static void wait_for(int maxevents, int timeout, int error)
{
	struct epoll_event ready;

	expect(epoll_wait(epoll, &ready, maxevents, timeout), error, "epoll_wait");
}

static void control(int operation, int fd, int error)
{
	struct epoll_event wanted = { .events = EPOLLIN };

	expect(epoll_ctl(epoll, operation, fd, &wanted), error, "epoll_ctl");
}

static void control_round(void)
{
	control(EPOLL_CTL_ADD, event, 0);
	control(EPOLL_CTL_ADD, event, EEXIST);
	control(EPOLL_CTL_ADD, file, EPERM);
	control(EPOLL_CTL_MOD, event, 0);
	control(EPOLL_CTL_DEL, event, 0);
	control(EPOLL_CTL_DEL, event, ENOENT);
}

struct sleeper {
	pthread_t thread;
	_Atomic pid_t tid;
};

static void *sleep_in_epoll(void *sleeper)
{
	((struct sleeper *)sleeper)->tid = gettid();
	wait_for(1, -1, 0);
	return NULL;
}

static char state_of(pid_t tid)
{
	char path[64], state;
	FILE *stat;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	stat = fopen(path, "r");
	if (!stat || fscanf(stat, "%*s (%*[^)]) %c", &state) != 1)
		err(1, "%s", path);
	fclose(stat);
	return state;
}

static void sleep_in_threads(long count)
{
	struct sleeper *all = calloc(count, sizeof(*all));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	control(EPOLL_CTL_ADD, event, 0);
	for (long i = 0; i < count; i++)
		if (!all || pthread_create(&all[i].thread, &small, sleep_in_epoll, &all[i]))
			errx(1, "can't start thread %ld", i);
	for (long i = 0; i < count; i++)
		while (!all[i].tid || state_of(all[i].tid) != 'S')
			usleep(1000);
	eventfd_write(event, 1);
	for (long i = 0; i < count; i++)
		pthread_join(all[i].thread, NULL);
	free(all);
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 0) : 0;

	if (count <= 0)
		errx(2, "%s", usage);
	epoll = epoll_create1(0);
	event = eventfd(0, 0);
	file = open("/proc/self/exe", O_RDONLY);
	if (epoll < 0 || event < 0 || file < 0)
		err(1, "setting up");

	if (strcmp(argv[1], "sleep") == 0) {
		sleep_in_threads(count);
		return 0;
	}
	while (count--) {
		if (strcmp(argv[1], "wait") == 0)
			wait_for(1, 0, 0);
		else if (strcmp(argv[1], "invalid") == 0)
			wait_for(0, 0, EINVAL);
		else if (strcmp(argv[1], "file") == 0)
			control(EPOLL_CTL_ADD, file, EPERM);
		else if (strcmp(argv[1], "ctl") == 0)
			control_round();
		else
			errx(2, "%s", usage);
	}
	return 0;
}
