// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/io.h"
#include "base/say.h"
#include "output/output.h"

/* @path may be NULL, or "-" for @standard_fd. */
static bool is_file(const struct stat *file, const char *path, int standard_fd)
{
	struct stat other;

	if (!path || (strcmp(path, "-") == 0 ? fstat(standard_fd, &other) : stat(path, &other)))
		return false;
	return file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

static void check_overlap(int fd, const struct options *options)
{
	struct stat file;

	if (fstat(fd, &file) || !S_ISREG(file.st_mode))
		return;
	if (is_file(&file, options->read, STDIN_FILENO) ||
	    is_file(&file, options->write, STDOUT_FILENO))
		die_usage("the output would overwrite the recording");
	if (is_file(&file, options->debug.vmlinux, -1))
		die_usage("the output would overwrite %s", options->debug.vmlinux);
}

void output_open(struct output *output, const struct options *options)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");

	output->options = options;
	output->fd = STDOUT_FILENO;
	if (options->format == FORMAT_NONE)
		return;
	output->fd = options->output ? files_create(options->output, 0) : files_stdout();
	if (output->fd < 0)
		die("can't write to %s: %s", options->output, strerror(errno));
	check_overlap(output->fd, options);
	output->has_colour = isatty(output->fd) && !(no_colour && *no_colour) &&
			     !(terminal && strcmp(terminal, "dumb") == 0);
}

static void begin(struct output *output)
{
	output->has_begun = true;
	files_keep_new();
	/* EINVAL is for a pipe or a device, which has nothing to empty. */
	if (output->options->output && ftruncate(output->fd, 0) && errno != EINVAL)
		output->error = errno;
}

bool output_flush(struct output *output)
{
	if (!output->has_begun)
		begin(output);
	if (!output->error && !write_all(output->fd, output->buf.data, output->buf.len))
		output->error = errno;
	output->buf.len = 0;
	return !output->error;
}

bool output_close(struct output *output)
{
	const char *path = output->options->output;

	output_flush(output);
	buf_free(&output->buf);
	if (path && close(output->fd) && !output->error)
		output->error = errno;
	if (!output->error || output->error == EPIPE)
		return true;
	say("can't write to %s: %s", path ? path : "stdout", strerror(output->error));
	return false;
}

void output_colour(struct output *output, enum colour colour)
{
	static const char *const codes[] = {
		[PLAIN] = "\033[0m", [BOLD] = "\033[1m",  [FAINT] = "\033[2m",
		[RED] = "\033[31m",  [CYAN] = "\033[36m",
	};

	if (output->has_colour)
		buf_str(&output->buf, codes[colour]);
}
