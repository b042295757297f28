// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <linux/capability.h>

#include "base/files.h"
#include "base/io.h"
#include "base/say.h"
#include "cmd/await.h"
#include "cmd/command.h"
#include "cmd/modes.h"
#include "cmd/refusal.h"
#include "cmd/session.h"
#include "symbols/mappings.h"

#define POLL_PERIOD_MS	50
#define MESSAGES_A_POLL 16 /* while they come without a pause */

/* Signal handlers stop the session themselves: the reader may be blocked in a write for long. */
static struct module_socket module;
static volatile sig_atomic_t has_session;
static pid_t supervisor;
static bool is_stopping;
static int report_fd; /* for SIGUSR1 */

static void stop(void)
{
	if (!is_stopping)
		socket_stop(&module);
	is_stopping = true;
}

static void stop_from_handler(void)
{
	int saved_errno = errno;

	socket_stop(&module);
	errno = saved_errno;
}

/* A second request, well after the first, is for a reader that is stuck on its output. */
static void on_signal(int number)
{
	static u64 first_ns;

	module.is_cancelled = true;
	stop_from_handler();
	if (number == SIGALRM)
		return;
	/* A signal just before the attach doesn't interrupt it, so send another. */
	if (!has_session)
		alarm(1);
	if (!first_ns) {
		first_ns = clock_ns(CLOCK_MONOTONIC);
	} else if (clock_ns(CLOCK_MONOTONIC) - first_ns > NSEC_PER_SEC) {
		files_remove_new();
		_exit(EXIT_FAILURE);
	}
}

/* The supervisor ends when the COMMAND does. */
static void on_child(int number, siginfo_t *child, void *context)
{
	if (child->si_pid == supervisor)
		stop_from_handler();
}

static void catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGALRM };
	struct sigaction ending = { .sa_handler = on_signal }, old;
	struct sigaction child = { .sa_sigaction = on_child,
				   .sa_flags = SA_SIGINFO | SA_NOCLDSTOP | SA_RESTART };

	sigemptyset(&ending.sa_mask);
	sigaddset(&ending.sa_mask, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&ending.sa_mask, signals[i]);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], NULL, &old);
		if (signals[i] != SIGHUP || old.sa_handler != SIG_IGN) /* as under nohup */
			sigaction(signals[i], &ending, NULL);
	}
	sigaction(SIGCHLD, &child, NULL);
	sigprocmask(SIG_UNBLOCK, &ending.sa_mask, NULL);
}

/* The signal waits until the trace has begun. */
static void catch_reports(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	report_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void require_root(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) == 0 && !(sets[0].effective & 1U << CAP_SYS_ADMIN))
		die("permission denied: probing the kernel needs root (CAP_SYS_ADMIN)\n"
		    "  run it with sudo; --read and --check need no root");
}

static void connect_to_module(void)
{
	const char *problem = socket_open(&module, true);
	struct message reply;
	int error;

	if (problem)
		die("%s", problem);
	error = socket_call(&module, socket_request(&module, LBRCAP_CMD_INFO), &reply);
	if (error)
		die("%s", refusal_explain(&reply, error));
}

static void check_cpus(const struct options *options)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);

	for (long cpu = 0; cpu < count && cpu < LBRCAP_MAX_CPUS; cpu++)
		if (!options->filter.cpus_size || (options->filter.cpus[cpu / 8] & 1 << cpu % 8))
			return;
	die("--cpu names no CPU of this machine, which has 0 to %ld", count - 1);
}

/* Reads the code at each site while it is still the kernel's own, without a probe in it. */
static void read_sites_code(struct pipeline *pipeline)
{
	const struct options *options = pipeline->options;
	const char *problem;
	u8 bytes[32];

	if (!options->insn && !options->why && !options->tree && !options->write &&
	    !options->summary && options->format != FORMAT_TEXT)
		return;
	problem = code_problem(&pipeline->kernel.code);
	if (problem && options->insn)
		die("--insn needs the kernel's code, and %s", problem);
	if (problem && (options->why || options->tree))
		die("--%s needs the kernel's code, and %s", options->why ? "why" : "tree", problem);
	vector_for_each(site, &pipeline->trace.sites)
		kernel_read(&pipeline->kernel, site->addr, bytes, sizeof(bytes));
}

/* Brings the names up to date for the hits that have just arrived. */
static void refresh_names(struct pipeline *pipeline)
{
	if (pipeline->locs.mappings)
		mappings_update(pipeline->locs.mappings);
	if (kernel_refresh(&pipeline->kernel) || locations_are_many(&pipeline->locs))
		pipeline_event(pipeline, &(struct event){ EVENT_FORGET });
}

static void wait_for_message(struct pipeline *pipeline, const struct command *command)
{
	struct pollfd fds[] = {
		{ .fd = module.fd, .events = POLLIN },
		{ .fd = is_stopping ? -1 : command->fd, .events = POLLIN },
		{ .fd = is_stopping || pipeline->options->format == FORMAT_NONE ?
				-1 :
				pipeline->output.fd },
		{ .fd = report_fd, .events = POLLIN },
	};
	const struct pollfd *command_end = &fds[1], *output = &fds[2], *report = &fds[3];
	bool is_polling = pipeline->locs.mappings || pipeline->kernel.has_init_code;
	struct signalfd_siginfo signal;

	if (poll(fds, ARRAY_SIZE(fds), 0) == 0) {
		pipeline_flush(pipeline);
		if (pipeline->trace.is_full)
			stop();
		/* The names of init code have to expire even if no hit comes. */
		if (poll(fds, ARRAY_SIZE(fds), is_polling ? POLL_PERIOD_MS : -1) == 0)
			refresh_names(pipeline);
	}
	if (report->revents && read(report_fd, &signal, sizeof(signal)) > 0)
		pipeline_report(pipeline);
	if (output->revents) /* the pipe was closed while there was nothing to write */
		pipeline->trace.is_full = true;
	if (command_end->revents || pipeline->trace.is_full)
		stop();
	if (pipeline->locs.mappings)
		mappings_update(pipeline->locs.mappings);
}

static void receive_until_end(struct pipeline *pipeline, const struct command *command)
{
	struct message message = { 0 };
	int error = EAGAIN;

	for (size_t nr = 0; message.cmd != LBRCAP_MSG_END; nr++) {
		bool is_due = error == EAGAIN || pipeline->trace.is_full ||
			      pipeline->locs.mappings || nr % MESSAGES_A_POLL == 0;

		if (is_due && !socket_has_message(&module))
			wait_for_message(pipeline, command);
		error = socket_receive(&module, &message);
		if (error == EAGAIN)
			continue;
		if (!error && message.cmd == LBRCAP_MSG_HITS)
			refresh_names(pipeline);
		if (!error && !session_take(pipeline, &message))
			error = EBADMSG;
		if (error) {
			pipeline_flush(pipeline);
			die("%s", refusal_explain(&(struct message){ 0 }, error));
		}
	}
	is_stopping = true;
}

/* With @may_unload, a site that has gone with its code counts too. */
static bool has_sites_left(const struct trace *trace, bool may_unload)
{
	vector_for_each(site, &trace->sites) {
		bool has_gone = site->detach_reason == LBRCAP_REASON_UNLOADED ||
				site->detach_reason == LBRCAP_REASON_INIT_OVER;

		if (!site->is_refused && (!site->is_detached || (may_unload && has_gone)))
			return true;
	}
	return false;
}

static bool stdout_is_data(const struct options *options)
{
	if (options->write && strcmp(options->write, "-") == 0)
		return true;
	return !options->output && options->format != FORMAT_TEXT && options->format != FORMAT_NONE;
}

static void wait_for_module(struct await *await, struct pipeline *pipeline, struct command *command)
{
	catch_signals();
	if (pipeline->options->command && !command_start(command))
		exit(EXIT_FAILURE);
	if (await_module(await, pipeline, command, &module.is_cancelled))
		return;
	if (command->has_started)
		command_finish(command);
	die("no module '%s' is loaded, and none came, so nothing was traced\n"
	    "  check its name with modinfo; the kernel itself is '" CORE_IMAGE "'",
	    await->module);
}

static void prepare(struct pipeline *pipeline)
{
	sites_resolve(&pipeline->trace, &pipeline->kernel, &pipeline->options->query);
	read_sites_code(pipeline);
	/* The first name opens the debug information, which mustn't hold up the first hits. */
	locations_get(&pipeline->locs, pipeline->kernel.symtab.text_start);
}

static void attach(struct pipeline *pipeline, u64 waited_ns)
{
	const struct options *options = pipeline->options;

	catch_signals();
	pipeline_open(pipeline);
	if (options->session.branch_filter & BRANCH_USER)
		pipeline->locs.mappings =
			mappings_open(options->filter.pids.at, options->filter.pids.len);
	if (!session_start(&module, pipeline, supervisor, waited_ns))
		die("interrupted before the trace began");
	has_session = true;
	pipeline_begin(pipeline);
	session_announce(pipeline);
}

/* Returns whether all has gone well. */
static bool finish(struct pipeline *pipeline, struct command *command, bool has_awaited,
		   u64 deadline_ns)
{
	struct trace *trace = &pipeline->trace;
	bool has_sites = has_sites_left(trace, has_awaited), ok;

	/* An init function is gone as soon as it has run, which is no reason to end the command. */
	if (command->has_started && has_sites && !has_sites_left(trace, false)) {
		pipeline_flush(pipeline);
		while (!module.is_cancelled && !trace->is_full &&
		       clock_ns(CLOCK_MONOTONIC) < deadline_ns && !command_has_ended(command))
			;
	}
	if (command->has_started) {
		trace->command_status = command_finish(command);
		trace->has_command_status = trace->command_status >= 0;
	}
	ok = pipeline_end(pipeline);
	if (!has_sites)
		say("no site is left to trace");
	return ok && has_sites;
}

int trace_run(const struct options *options)
{
	struct command command = { .fd = -1 };
	static struct pipeline pipeline;
	struct await await = { 0 };
	u64 deadline_ns = ~0ULL;
	bool ok;

	require_root();
	if (options->command)
		command_prepare(&command, options->command, stdout_is_data(options));
	supervisor = command.supervisor;
	catch_reports();
	ignore_write_signals();
	pipeline_init(&pipeline, options);
	check_cpus(options);
	connect_to_module();
	pipeline_open_kernel(&pipeline);
	if (await_begin(&await, &pipeline))
		wait_for_module(&await, &pipeline, &command);
	prepare(&pipeline);
	attach(&pipeline, await.waited_ns);
	await_end(&await, &pipeline);
	if (options->session.duration_ns)
		deadline_ns =
			clock_ns(CLOCK_MONOTONIC) - await.waited_ns + options->session.duration_ns;

	ok = !options->command || command.has_started || module.is_cancelled ||
	     command_start(&command);
	if (!ok && (options->output || options->write)) { /* a refusal, which changes no file */
		socket_abandon(&module);
		exit(EXIT_FAILURE);
	}
	pipeline_flush(&pipeline);
	receive_until_end(&pipeline, &command);
	return finish(&pipeline, &command, await.module, deadline_ns) && ok ? EXIT_SUCCESS :
									      EXIT_FAILURE;
}
