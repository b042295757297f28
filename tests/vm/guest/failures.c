// SPDX-License-Identifier: GPL-2.0
/*
 * Everyday system calls that fail, each beside one of its kind that succeeds.
 * tests/vm/cases/reader/corpus_labels.py says which check in the kernel refuses each.
 *
 * A case runs in a process, a folder and namespaces of its own. The process bears the case's name
 * only during the calls that matter, so that "--comm NAME" leaves out the preparations. With --once
 * that name is "failing" in every case.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS	  3
#define MAX_CASES 128
#define PAGE	  4096L
#define NOBODY	  65534
#define BAD_FD	  99
#define BAD_PID	  30000
#define PORT	  4000
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static struct failure {
	const char *name;
	int error;
	long (*run)(bool fails);
} cases[MAX_CASES], *current;
static size_t nr_cases;
static bool is_once;

#define CASE(name, error)                                                   \
	static long name(bool fails);                                       \
	__attribute__((constructor)) static void register_##name(void)      \
	{                                                                   \
		cases[nr_cases++] = (struct failure){ #name, error, name }; \
	}                                                                   \
	static long name(bool fails)

/* Makes the call that the case is about, and returns its errno or 0. */
#define TRY(name, ...) TRY_SIX(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define TRY_SIX(number, a, b, c, d, e, f, ...) \
	try_call(number,                       \
		 (long[]){ (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f) })

static long try_call(long number, const long *args)
{
	long error;

	prctl(PR_SET_NAME, is_once ? "failing" : current->name);
	error = syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]) == -1 ?
			errno :
			0;
	prctl(PR_SET_NAME, "failures");
	return error;
}

static int must(long result)
{
	if (result < 0)
		err(1, "%s: a preparation failed", current->name);
	return (int)result;
}

static const char *new_file(const char *path)
{
	close(must(open(path, O_CREAT | O_WRONLY, 0600)));
	return path;
}

static const char *new_folder(const char *path)
{
	must(mkdir(path, 0755));
	return path;
}

static const char *new_mount(const char *path, const char *type)
{
	must(mount("none", new_folder(path), type, 0, NULL));
	return path;
}

static int open_file(int flags)
{
	return must(open(new_file("file"), flags));
}

static const int *new_pipe(void)
{
	static int ends[2];

	must(pipe2(ends, O_NONBLOCK));
	return ends;
}

static char *new_pages(long count)
{
	return mmap(NULL, count * PAGE, PROT_READ, ANONYMOUS, -1, 0);
}

static void drop_root(void)
{
	must(setuid(NOBODY));
}

static int tcp(void)
{
	return must(socket(AF_INET, SOCK_STREAM, 0));
}

static int udp(void)
{
	return must(socket(AF_INET, SOCK_DGRAM, 0));
}

static struct sockaddr *address(const char *host, int port)
{
	static struct sockaddr_in in = { .sin_family = AF_INET };

	in.sin_addr.s_addr = inet_addr(host);
	in.sin_port = htons(port);
	return (struct sockaddr *)&in;
}

static struct sockaddr *loopback(int port)
{
	return address("127.0.0.1", port);
}

static int bound(int fd)
{
	must(bind(fd, loopback(PORT), sizeof(struct sockaddr)));
	return fd;
}

static int connected(int fd)
{
	must(connect(fd, loopback(PORT), sizeof(struct sockaddr)));
	return fd;
}

static long try_option(int fd, int level, int option, int value)
{
	return TRY(setsockopt, fd, level, option, &value, sizeof(value));
}

static long try_write(const char *path, const char *text)
{
	return TRY(write, must(open(path, O_WRONLY)), text, strlen(text));
}

static long try_cgroup(const char *file, const char *text)
{
	must(chdir(new_mount("cgroup", "cgroup2")));
	return try_write(file, text);
}

static union bpf_attr *array_map(unsigned int key_size)
{
	static union bpf_attr attr;

	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = key_size;
	attr.value_size = attr.max_entries = 4;
	return &attr;
}

static long try_element(enum bpf_cmd command, unsigned int key)
{
	static union bpf_attr attr;
	static int value;

	attr.map_fd = must(syscall(SYS_bpf, BPF_MAP_CREATE, array_map(4), sizeof(attr)));
	attr.key = (long)&key;
	attr.value = (long)&value;
	return TRY(bpf, command, &attr, sizeof(attr));
}

#include "failures_files.h"
#include "failures_network.h"
#include "failures_system.h"
#include "failures_later.h"

static void isolate(void)
{
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	must(unshare(CLONE_NEWNS));
	unshare(CLONE_NEWIPC | CLONE_NEWUTS); /* a small kernel has neither */
	must(mount("none", "/tmp", "tmpfs", 0, NULL));
	must(chdir("/tmp"));
	must(ioctl(udp(), SIOCSIFFLAGS, &up));
	signal(SIGPIPE, SIG_IGN);
}

static void run_once(bool fails)
{
	int status;

	if (!must(fork())) {
		long error;

		isolate();
		error = current->run(fails);
		if (error != (fails ? current->error : 0))
			errx(1, "%s should %s, but gave: %s", current->name,
			     fails ? "fail" : "succeed", strerror((int)error));
		exit(0);
	}
	if (wait(&status) < 0 || status)
		exit(1);
}

int main(int argc, char **argv)
{
	is_once = argc > 1 && strcmp(argv[1], "--once") == 0;

	if (argc < 2)
		errx(2,
		     "usage: failures [--once] CASE...\n  each succeeds and fails %d times, or only fails once",
		     ROUNDS);
	argv += is_once;
	while (*++argv) {
		for (current = cases; current->name && strcmp(current->name, *argv) != 0;)
			current++;
		if (!current->name)
			errx(2, "no case named %s", *argv);
		for (int i = is_once; i < (is_once ? 2 : 2 * ROUNDS); i++)
			run_once(i % 2);
	}
	return 0;
}
