// SPDX-License-Identifier: GPL-2.0
/* --check --write: what a test needs to replay this machine's self-test, in JSON Lines. */
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "base/io.h"
#include "base/say.h"
#include "cmd/check/check.h"

int snapshots_open(const char *path)
{
	int fd = strcmp(path, "-") == 0 ? files_stdout() : files_create(path, O_EXCL);

	if (fd < 0)
		die("can't create %s: %s\n  choose a new name, in a folder that you may write to",
		    path, strerror(errno));
	return fd;
}

static void add_machine(struct buf *buf, const struct check *check)
{
	struct utsname system;

	uname(&system);
	json_begin_line(buf, "machine");
	json_string(buf, "release", LBRCAP_RELEASE);
	json_string(buf, "kernel", system.release);
	json_string(buf, "model_name", check->cpu.name);
	json_unsigned(buf, "family", check->cpu.family);
	json_unsigned(buf, "model", check->cpu.model);
	json_unsigned(buf, "stepping", check->cpu.stepping);
	json_string(buf, "hypervisor", *check->cpu.hypervisor ? check->cpu.hypervisor : NULL);
	json_unsigned(buf, "lbr_kind", check->lbr.kind);
	json_unsigned(buf, "lbr_format", check->lbr.format);
	json_unsigned(buf, "depth", check->lbr.depth);
	json_unsigned(buf, "caps", check->lbr.caps);
	json_end_line(buf);
}

static void add_snapshot(struct buf *buf, const struct trial *trial)
{
	const struct lbrcap_snapshot *snapshot = &trial->snapshot;

	json_begin_trial(buf, "snapshot", trial);
	json_unsigned(buf, "cpu", snapshot->cpu);
	json_hex(buf, "ip", snapshot->ip);
	json_hex(buf, "returned_to", snapshot->returned_to);
	json_hex(buf, "function", snapshot->function);
	json_unsigned(buf, "function_size", snapshot->function_size);
	json_bool(buf, "stopped_by_debug", snapshot->stopped_by_debug);
	json_open(buf, "thunks", '[');
	for (size_t i = 0; i < LBRCAP_MAX_THUNKS && snapshot->thunks[i]; i++)
		json_hex(buf, NULL, snapshot->thunks[i]);
	buf_char(buf, ']');
	json_open(buf, "entries", '[');
	for (size_t i = 0; i < snapshot->nr_branches && i < LBRCAP_MAX_DEPTH; i++) {
		json_open(buf, NULL, '{');
		json_hex(buf, "from", snapshot->branches[i].from);
		json_hex(buf, "to", snapshot->branches[i].to);
		json_hex(buf, "flags", snapshot->branches[i].flags);
		json_unsigned(buf, "cycles", snapshot->branches[i].cycles);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
	json_end_line(buf);
}

bool snapshots_write(const struct check *check, int fd)
{
	AUTO_FREE struct buf buf = { 0 };

	add_machine(&buf, check);
	for (size_t i = 0; i < check->trials.len; i++)
		if (check->trials.at[i].snapshot.function)
			add_snapshot(&buf, &check->trials.at[i]);
	files_keep_new();
	if (write_all(fd, buf.data, buf.len) && !close(fd))
		return true;
	say("can't write to %s: %s", check->options->write, strerror(errno));
	return false;
}
