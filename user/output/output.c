// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/io.h"
#include "base/say.h"
#include "output/output.h"

void output_open(struct output *output, const char *path)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");

	output->path = path;
	output->fd = path ? files_create(path, 0) : files_stdout();
	if (output->fd < 0)
		die("can't write to %s: %s", path, strerror(errno));
	output->has_colour = isatty(output->fd) && !(no_colour && *no_colour) &&
			     !(terminal && strcmp(terminal, "dumb") == 0);
}

static void begin(struct output *output)
{
	output->has_begun = true;
	files_keep_new();
	/* EINVAL is for a pipe or a device, which has nothing to empty. */
	if (output->path && ftruncate(output->fd, 0) && errno != EINVAL)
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
	const char *path = output->path;

	output_flush(output);
	buf_free(&output->buf);
	tally_free(&output->failures);
	tally_free(&output->repeats);
	output_forget(output);
	if (path && close(output->fd) && !output->error)
		output->error = errno;
	if (!output->error || output->error == EPIPE)
		return true;
	say("can't write to %s: %s", path ? path : "stdout", strerror(output->error));
	return false;
}

void output_forget(struct output *output)
{
	table_clear(&output->json_names, free);
	table_clear(&output->listings, free);
}

char *output_take_back(struct output *output, size_t length)
{
	char *text = xstrdup(buf_string(&output->buf) + length);

	output->buf.len = length;
	return text;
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
