// SPDX-License-Identifier: GPL-2.0
/* System calls that are hard to step. Each prints what it saw, which stepping must not change. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRAP_FLAG 0x100
#define PAGE	  4096
#define BAD_FD	  99

static void report(const char *what, long result)
{
	unsigned long flags = __builtin_ia32_readeflags_u64();

	printf("%s: %s\n", what, result < 0 ? strerror(errno) : "done");
	if (flags & TRAP_FLAG)
		errx(1, "the trap flag is set after %s", what);
}

static void do_nothing(int number __attribute__((unused)))
{
}

static void take_a_signal(void)
{
	struct itimerval often = { { 0, 200000 }, { 0, 200000 } }, never = { 0 };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	report("pause", pause());
	setitimer(ITIMER_REAL, &never, NULL);
}

static void take_faults(void)
{
	char *pages = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	report("a fault that is served", syscall(SYS_getcwd, pages, PAGE));
	report("a fault that is fixed up", syscall(SYS_getcwd, 1, PAGE));
	report("a fault in put_user", syscall(SYS_time, 1));
}

static void migrate(void)
{
	for (unsigned long cpus = 1; cpus <= 2; cpus++) {
		report("a move", syscall(SYS_sched_setaffinity, 0, sizeof(cpus), &cpus));
		printf("on CPU %d\n", sched_getcpu());
	}
}

static void run_a_program(void)
{
	int status;

	fflush(stdout);
	if (!fork()) {
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	report("a child", wait(&status));
	printf("status %d\n", status);
}

/* A trap that leaks would be a stop too many, and one that is swallowed a stop too few. */
static void debug_a_child(void)
{
	pid_t child = fork();
	int status, stops = 0;

	if (!child) {
		ptrace(PTRACE_TRACEME);
		raise(SIGSTOP);
		syscall(SYS_dup, BAD_FD);
		syscall(SYS_exit, errno);
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) && ++stops)
		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
	printf("%d stops, status %d\n", stops, WEXITSTATUS(status));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} hazards[] = { { "signal", take_a_signal },
			{ "faults", take_faults },
			{ "migration", migrate },
			{ "exec", run_a_program },
			{ "debugger", debug_a_child } };

	for (size_t i = 0; argc == 2 && i < sizeof(hazards) / sizeof(*hazards); i++) {
		if (strcmp(argv[1], hazards[i].name) == 0) {
			hazards[i].run();
			return 0;
		}
	}
	errx(2, "usage: hazards signal|faults|migration|exec|debugger");
}
