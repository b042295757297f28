// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

static bool is_same_file(const char *a, const char *b)
{
	struct stat x, y;

	return a && b && stat(a, &x) == 0 && stat(b, &y) == 0 && S_ISREG(x.st_mode) &&
	       x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

void output_open(struct output *output, const struct options *options)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");

	output->options = options;
	output->fd = STDOUT_FILENO;
	if (is_same_file(options->output, options->read) ||
	    is_same_file(options->output, options->write))
		die_usage("--output %s would overwrite the recording", options->output);
	if (options->output) /* private, since it holds kernel addresses */
		output->fd = open(options->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (output->fd < 0)
		die("can't write to %s: %s", options->output, strerror(errno));
	output->has_colour = isatty(output->fd) && !(no_colour && *no_colour) &&
			     !(terminal && strcmp(terminal, "dumb") == 0);
}

bool output_flush(struct output *output)
{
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
