// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "base/say.h"

static char *new_paths[2]; /* the recording and the output */
static volatile sig_atomic_t nr_new;

/* Reading or writing an O_PATH descriptor fails as with a closed one, and exec closes it. */
void files_hold_standard(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
			exit(EXIT_FAILURE);
}

int files_stdout(void)
{
	if (fcntl(STDOUT_FILENO, F_GETFL) & O_PATH)
		die("stdout is closed\n  redirect it, or name a file with --output or --write");
	return STDOUT_FILENO;
}

int files_create(const char *path, int flags)
{
	bool is_new = access(path, F_OK) != 0;
	/* Private, since it holds kernel addresses. */
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
	char *made = fd >= 0 && is_new ? realpath(path, NULL) : NULL; /* not a link to it */

	if (made) {
		new_paths[nr_new] = made;
		if (!nr_new++)
			atexit(files_remove_new);
	}
	return fd;
}

void files_keep_new(void)
{
	while (nr_new)
		free(new_paths[--nr_new]);
}

void files_remove_new(void)
{
	for (int i = 0; i < nr_new; i++)
		unlink(new_paths[i]);
}
