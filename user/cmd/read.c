// SPDX-License-Identifier: GPL-2.0
/* --read: from a recording, or a log, into the pipeline. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/say.h"
#include "cmd/command_line.h"
#include "cmd/modes.h"
#include "cmd/read_log.h"
#include "recording/reader.h"
#include "sites/recorded.h"

static void say_what_is_missing(const struct options *options, const struct trace *trace,
				const char *name)
{
	u32 missing = options->session.flags & ~trace->flags;

	if (missing & LBRCAP_F_ARGS)
		say("%s was recorded without --args", name);
	if (missing & LBRCAP_F_STACK)
		say("%s was recorded without --stack", name);
	if ((options->session.branch_filter & BRANCH_USER) && !(trace->branch_filter & BRANCH_USER))
		say("%s was recorded without --user", name);
	if (options->filter.errors && trace->sites.len && trace->sites.at[0].at != AT_RETURN)
		say("%s was recorded without --return, so no hit has an errno", name);
}

/* A recording is shown as it was made, unless --why or --step says otherwise. */
static bool choose_view(const struct options *options, struct trace *trace, const char *name)
{
	if ((options->why || options->step || options->tree) && !trace_is_stepped(trace)) {
		say("%s was recorded without --why or --step", name);
		return false;
	}
	if (options->why || options->step || options->insn || !options_sink(options, true))
		trace->is_about_failures = options->why;
	return true;
}

/* Returns whether each is known. */
static bool translate_ids(struct ids *ids, const struct trace *trace)
{
	size_t known = 0;

	for (size_t i = 0; i < ids->len; i++) {
		vector_for_each(id, &trace->host_ids) {
			if (id->own == ids->at[i]) {
				ids->at[i] = id->host;
				known++;
				break;
			}
		}
	}
	return known == ids->len;
}

/* The numbers that chose the tasks while they were recorded choose them again. */
static void use_host_ids(struct filter *filter, const struct trace *trace, const char *name)
{
	bool are_known = translate_ids(&filter->pids, trace);

	are_known &= translate_ids(&filter->tids, trace);
	if (trace->is_in_pid_namespace && !are_known)
		say("%s was recorded in a PID namespace, and its hits have the host's numbers",
		    name);
}

static bool read_recording(struct pipeline *pipeline, struct reader *reader)
{
	const struct options *options = pipeline->options;
	bool ok;

	if (!reader_begin(reader) || !debuginfo_check_paths(&pipeline->kernel) ||
	    !choose_view(options, &pipeline->trace, reader->name))
		return false;
	say_what_is_missing(options, &pipeline->trace, reader->name);
	use_host_ids(&pipeline->filter, &pipeline->trace, reader->name);
	pipeline_open(pipeline);
	pipeline_begin(pipeline);
	ok = reader_events(reader);
	ok &= pipeline_end(pipeline);
	return query_fits(&options->query, &pipeline->kernel.symtab, &pipeline->trace,
			  reader->name) &&
	       ok;
}

int read_fd(const struct options *options, int fd)
{
	const char *name = fd == STDIN_FILENO ? "stdin" : options->read;
	struct pipeline pipeline;
	struct reader reader = { name,		 fd,	   &pipeline.trace, &pipeline.locs,
				 pipeline_event, &pipeline };
	bool ok;

	pipeline_init(&pipeline, options);
	if (reader_may_be_log(&reader))
		ok = choose_view(options, &pipeline.trace, name) &&
		     read_log(&pipeline, name, fd, &reader.input);
	else
		ok = read_recording(&pipeline, &reader);
	pipeline_free(&pipeline);
	buf_free(&reader.input);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int read_run(const struct options *options)
{
	bool is_stdin = strcmp(options->read, "-") == 0;
	int fd = is_stdin ? STDIN_FILENO : open(options->read, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("can't read %s: %s%s", options->read, strerror(errno),
		    errno == EACCES ? "\n  a recording belongs to whoever made it: chown it" : "");
	if (isatty(fd))
		die_usage("--read - takes a recording from a pipe or a file, not from a terminal");
	return read_fd(options, fd);
}
