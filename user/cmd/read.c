// SPDX-License-Identifier: GPL-2.0
/* --read: from a recording into the pipeline. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/say.h"
#include "cmd/modes.h"
#include "cmd/pipeline.h"
#include "recording/reader.h"

static void say_what_is_missing(const struct options *options, const struct trace *trace,
				const char *name)
{
	u32 missing = options->session.flags & ~trace->flags;

	if (missing & LBRCAP_F_ARGS)
		say("%s was recorded without --args", name);
	if (missing & LBRCAP_F_STACK)
		say("%s was recorded without --stack", name);
	if ((options->session.branch & BRANCH_USER) && !(trace->branch & BRANCH_USER))
		say("%s was recorded without --user", name);
	if (options->filter.errors && trace->sites.len && trace->sites.at[0].at != AT_RETURN)
		say("%s was recorded without --return, so no hit has an errno", name);
}

int replay_fd(const struct options *options, int fd)
{
	const char *name = fd == STDIN_FILENO ? "stdin" : options->read;
	struct report report;
	struct replay replay = { name, fd, &report.trace, &report.places, report_event, &report };
	bool ok;

	report_init(&report, options);
	ok = replay_begin(&replay) && debuginfo_check_paths(&report.kernel);
	if (ok) {
		say_what_is_missing(options, &report.trace, name);
		report_open(&report);
		report_begin(&report);
		ok = replay_events(&replay);
		ok &= report_end(&report);
	}
	report_free(&report);
	buf_free(&replay.input);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int replay_run(const struct options *options)
{
	bool is_stdin = strcmp(options->read, "-") == 0;
	int fd = is_stdin ? STDIN_FILENO : open(options->read, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("can't read %s: %s%s", options->read, strerror(errno),
		    errno == EACCES ? "\n  a recording belongs to whoever made it: chown it" : "");
	if (isatty(fd))
		die_usage("--read - takes a recording from a pipe or a file, not from a terminal");
	return replay_fd(options, fd);
}
