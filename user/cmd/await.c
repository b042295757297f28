// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "base/io.h"
#include "base/say.h"
#include "cmd/await.h"
#include "cmd/refusal.h"

#define POLL_MS 100

/* One that is built into the kernel has such a folder too, and will never load. */
static bool is_in_sysfs(const char *module)
{
	AUTO_FREE char *path = xprintf("/sys/module/%s", module);

	return access(path, F_OK) == 0;
}

static const char *missing_module(struct kernel *kernel, const struct site_query *query)
{
	const char *missing = NULL;

	vector_for_each(spec, &query->specs) {
		if (!spec->module || kernel_image(kernel, spec->module) ||
		    is_in_sysfs(spec->module) || strlen(spec->module) >= LBRCAP_MODULE_LEN)
			continue;
		if (missing && strcmp(missing, spec->module) != 0)
			die("no module '%s' is loaded, nor '%s', and a trace can wait for only one\n"
			    "  load the other first, or run one lbrcap-read for each",
			    missing, spec->module);
		missing = spec->module;
	}
	return missing;
}

/* Only with a COMMAND or a time, so that a typo can't make it wait for ever. */
bool await_begin(struct await *await, struct pipeline *pipeline)
{
	const struct options *options = pipeline->options;
	struct nl_msg *request;
	struct message reply;
	const char *problem;
	int error;

	if ((options->command || options->session.duration_ns) && !pipeline->kernel.symtab.hidden)
		await->module = missing_module(&pipeline->kernel, &options->query);
	if (!await->module)
		return false;
	problem = socket_open(&await->socket, false);
	if (problem)
		die("%s", problem);
	request = socket_request(&await->socket, LBRCAP_CMD_AWAIT);
	nla_put_string(request, LBRCAP_A_MODULE, await->module);
	error = socket_call(&await->socket, request, &reply);
	if (error)
		die("%s", refusal_explain(&reply, error));

	if (is_in_sysfs(await->module)) { /* it has just come */
		kernel_read_again(&pipeline->kernel);
		return false;
	}
	say("tracing once the module %s loads", await->module);
	return true;
}

bool await_module(struct await *await, struct pipeline *pipeline, const struct command *command,
		  const volatile sig_atomic_t *is_cancelled)
{
	struct pollfd fds[] = { { .fd = await->socket.fd, .events = POLLIN },
				{ .fd = command->fd, .events = POLLIN } };
	u64 duration_ns = pipeline->options->session.duration_ns;
	u64 began_ns = clock_ns(CLOCK_MONOTONIC);
	struct message message = { 0 };

	while (socket_receive(&await->socket, &message) || message.cmd != LBRCAP_MSG_LOADING) {
		if (*is_cancelled || fds[1].revents ||
		    (duration_ns && await->waited_ns >= duration_ns))
			return false;
		poll(fds, ARRAY_SIZE(fds), POLL_MS);
		await->waited_ns = clock_ns(CLOCK_MONOTONIC) - began_ns;
	}
	message_copy(&message, LBRCAP_A_TIME, 0, &await->held_ns, sizeof(await->held_ns));
	kernel_read_again(&pipeline->kernel);
	kernel_keep_code(&pipeline->kernel, await->module);
	return true;
}

void await_end(struct await *await, const struct pipeline *pipeline)
{
	if (!await->module)
		return;
	socket_close(&await->socket);
	if (await->held_ns &&
	    pipeline->attached_ns - await->held_ns >= LBRCAP_MAX_HOLD * NSEC_PER_SEC)
		say("attaching took over %d s, so %s has gone on loading, and its first hits are in no count",
		    LBRCAP_MAX_HOLD, await->module);
}
