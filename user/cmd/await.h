/* SPDX-License-Identifier: GPL-2.0 */
/* A SPEC may name a module that isn't loaded yet. The trace then begins as that one loads. */
#ifndef LBRCAP_CMD_AWAIT_H
#define LBRCAP_CMD_AWAIT_H

#include "cmd/command.h"
#include "cmd/pipeline.h"

struct await {
	const char *module; /* NULL if none is awaited */
	struct module_socket socket;
	u64 waited_ns;
	u64 held_ns; /* since when the load is held up, by the host's clock; or 0 */
};

/* Returns whether there is a module to wait for. Ends the program if it can't wait for them. */
bool await_begin(struct await *await, struct pipeline *pipeline);
/*
 * Returns once the module's load is held up, and its symbols are known. Returns false if the
 * command or the time has ended first, or a signal has set @is_cancelled.
 */
bool await_module(struct await *await, struct pipeline *pipeline, const struct command *command,
		  const volatile sig_atomic_t *is_cancelled);
/* Lets the load go on, once the sites are attached. */
void await_end(struct await *await, const struct pipeline *pipeline);

#endif
