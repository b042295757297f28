// SPDX-License-Identifier: GPL-2.0
/* usage: unit [WORD]   runs the tests, or those with WORD in their name, from the top folder */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "base/say.h"
#include "base/table.h"
#include "test.h"

#define EXIT_SKIPPED 77
#define TIMEOUT_S    600

static VECTOR(struct test {
	const char *name;
	void (*run)(void);
}) tests;
static const char *current;
static char top[PATH_MAX];
static int console;
static u64 random_state;

void test_register(const char *name, void (*run)(void))
{
	*vector_add(&tests) = (struct test){ name, run };
}

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	dprintf(console, "FAILED %s (%s:%d): ", current, file, line);
	va_start(args, format);
	vdprintf(console, format, args);
	va_end(args);
	dprintf(console, "\n%.2000s", printed());
	_exit(EXIT_FAILURE);
}

void test_skip(const char *reason)
{
	dprintf(console, "SKIPPED %s: %s\n", current, reason);
	_exit(EXIT_SKIPPED);
}

void check_equal(const char *file, int line, u64 got, u64 wanted)
{
	if (got != wanted)
		test_fail(file, line, "got %lld (%#llx), not %lld (%#llx)", got, got, wanted,
			  wanted);
}

void check_text(const char *file, int line, const char *got, const char *wanted, bool whole)
{
	/* Skips the lines that agree. */
	for (const char *end;
	     whole && got && (end = strchr(got, '\n')) && strncmp(got, wanted, end - got + 1) == 0;
	     got = end + 1)
		wanted += end - got + 1;
	if (!got || (whole ? strcmp(got, wanted) != 0 : !strstr(got, wanted)))
		test_fail(file, line, "got\n%.2000s\n%s\n%.2000s", got ? got : "nothing",
			  whole ? "and not" : "without", wanted);
}

u64 random_u64(void)
{
	return hash_mix(hash_mix(0, ++random_state), 0);
}

u64 random_below(u64 limit)
{
	return random_u64() % limit;
}

const char *printed(void)
{
	static char *text;

	fflush(stdout);
	free(text);
	text = read_file("printed", NULL);
	return text && truncate("printed", 0) == 0 ? text : "";
}

static int wait_for(pid_t child)
{
	int status = 0;

	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run_apart(void (*function)(const char *), const char *argument)
{
	pid_t child = fork();

	if (child == 0) {
		function(argument);
		exit(EXIT_SUCCESS);
	}
	return wait_for(child);
}

void put_file(const char *path, const void *data, size_t size)
{
	int fd;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT, 0600);
	CHECK(write_all(fd, data, size));
	close(fd);
}

const char *project_file(const char *name)
{
	static char *path;

	free(path);
	return path = xprintf("%s/%s", top, name);
}

static int remove_file(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	return remove(path);
}

static int run_test(const struct test *test)
{
	char folder[] = P_tmpdir "/lbrcap-unit-XXXXXX";
	pid_t child;
	int status;

	if (!mkdtemp(folder))
		die("can't make %s", folder);
	current = test->name;
	child = fork();
	if (child == 0) {
		CHECK(chdir(folder) == 0);
		dup2(open("printed", O_WRONLY | O_CREAT | O_APPEND, 0600), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		alarm(TIMEOUT_S);
		test->run();
		_exit(EXIT_SUCCESS);
	}
	status = wait_for(child);
	if (status && status != EXIT_SKIPPED)
		dprintf(console, "%s ended with status %d\n", test->name, status);
	nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
	return status;
}

int main(int argc, char **argv)
{
	const char *seed = getenv("LBRCAP_SEED");
	int passed = 0, failed = 0, skipped = 0;

	random_state = seed ? strtoull(seed, NULL, 0) << 32 : 0;
	console = dup(STDOUT_FILENO);
	unsetenv("DEBUGINFOD_URLS");
	if (!getcwd(top, sizeof(top)))
		die("can't tell the current folder");
	for (size_t i = 0; i < tests.len; i++) {
		int status;

		if (argc > 1 && !strstr(tests.at[i].name, argv[1]))
			continue;
		status = run_test(&tests.at[i]);
		passed += status == 0;
		skipped += status == EXIT_SKIPPED;
		failed += status && status != EXIT_SKIPPED;
	}
	printf("%d passed, %d failed", passed, failed);
	printf(skipped ? ", %d skipped\n" : "\n", skipped);
	return failed || !passed;
}
