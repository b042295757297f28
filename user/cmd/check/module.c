// SPDX-License-Identifier: GPL-2.0
/* What --check says about the module, the LBR and its other users. */
#include <errno.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/check/check.h"
#include "cmd/refusal.h"
#include "model/names.h"
#include "netlink/autoload.h"

#define PERF_EVENT_FILE "anon_inode:[perf_event]"
#define MAX_SUSPECTS	8

static void explain_absence(struct check *check, const char *problem)
{
	const char *mismatch = module_is_installed() && geteuid() == 0 ? NULL : autoload_mismatch();

	if (read_number("/proc/sys/kernel/modules_disabled", 0))
		finding(check, "module", STATUS_FAILED,
			"not loaded, and kernel.modules_disabled is set\n"
			"  only a reboot clears it: load lbrcap before it is set");
	else if (mismatch)
		finding(check, "module", STATUS_FAILED, "not loaded: %s", mismatch);
	else if (!module_is_installed())
		finding(check, "module", STATUS_FAILED,
			"not loaded, and not installed for this kernel\n"
			"  as root, run 'insmod lbrcap.ko', 'make install' or 'dkms autoinstall'");
	else if (geteuid() != 0)
		finding(check, "module", STATUS_UNKNOWN,
			"installed, but not loaded\n  run lbrcap-read as root, and it loads it");
	else
		finding(check, "module", STATUS_FAILED, "%s", problem);
}

static void describe_module(struct check *check, const struct message *info)
{
	const char *release = message_string(info, LBRCAP_A_RELEASE);

	check->is_connected = true;
	check->sessions = message_u32(info, LBRCAP_A_SESSIONS);
	check->held_filter = message_u32(info, LBRCAP_A_BRANCH);
	check->foreign_cpus = message_u32(info, LBRCAP_A_FOREIGN_CPUS);
	json_string(&check->fields, "release", release);
	if (strcmp(release, LBRCAP_RELEASE) == 0)
		finding(check, "module", STATUS_OK, "%s, loaded", release);
	else
		finding(check, "module", STATUS_WARNING,
			"%s, loaded; but this lbrcap-read is " LBRCAP_RELEASE "\n"
			"  after an upgrade, run 'rmmod lbrcap'",
			release);
}

void check_module(struct check *check)
{
	const char *problem = socket_open(&check->sock, true);
	bool loaded = access("/sys/module/" LBRCAP_GENL_NAME, F_OK) == 0;
	struct message answer;
	AUTO_FREE char *refusal = NULL;
	int error;

	json_bool(&check->fields, "loaded", loaded || !problem);
	if (problem) {
		if (loaded)
			finding(check, "module", STATUS_FAILED, "%s", problem);
		else
			explain_absence(check, problem);
		return;
	}
	error = socket_call(&check->sock, socket_request(&check->sock, LBRCAP_CMD_INFO), &answer);
	if (!error) {
		describe_module(check, &answer);
		return;
	}
	refusal = refusal_explain(&answer, error);
	finding(check, "module", error == EPERM ? STATUS_UNKNOWN : STATUS_FAILED, "loaded, but %s",
		refusal);
}

static void describe_lbr(struct check *check)
{
	const struct lbrcap_lbr *lbr = &check->lbr;
	AUTO_FREE char *name = lbr_name(lbr);

	json_string(&check->fields, "lbr", name);
	json_unsigned(&check->fields, "depth", lbr->depth);
	finding(check, "lbr", STATUS_OK, "%s, %u entries%s%s%s", name, lbr->depth,
		lbr->caps & LBRCAP_CAP_MISPREDICT ? ", mispredictions" : "",
		lbr->caps & LBRCAP_CAP_CYCLES ? ", cycles" : "",
		lbr->caps & LBRCAP_CAP_TYPE ? ", types" : "");
}

/* Zen 3's branch sampling has a depth too, but is no LBR. Before Linux 4.14, no depth is shown. */
static bool lacks_lbr(const struct cpu *cpu)
{
	if (!cpu->has_pmu || !(cpu->is_intel || cpu->has_amd_lbr))
		return true;
	return !cpu->lbr_depth &&
	       (cpu->is_amd || access("/sys/bus/event_source/devices/cpu/caps", F_OK) == 0);
}

/* Goes by the self-test if that has run, and otherwise by sysfs. */
void check_lbr(struct check *check)
{
	const struct cpu *cpu = &check->cpu;

	if (check->lbr.depth) {
		describe_lbr(check);
	} else if (check->refused.reason == LBRCAP_REASON_UNKNOWN_LBR) {
		finding(check, "lbr", STATUS_FAILED, "%s", check->refused.refusal);
	} else if (check->refused.reason == LBRCAP_REASON_NO_LBR || lacks_lbr(cpu)) {
		AUTO_FREE char *cause = cpu_explain_no_lbr(cpu);

		finding(check, "lbr", STATUS_FAILED, "none: %s\n  " TRY_NO_LBR, cause);
	} else if (cpu->lbr_depth) {
		json_unsigned(&check->fields, "depth", cpu->lbr_depth);
		finding(check, "lbr", STATUS_OK, "%ld entries", cpu->lbr_depth);
	} else {
		finding(check, "lbr", STATUS_UNKNOWN,
			"this kernel doesn't say\n  the self-test would tell");
	}
}

static bool has_perf_event(const char *process)
{
	AUTO_FREE char *pattern = xprintf("%s/fd/*", process);
	char target[sizeof(PERF_EVENT_FILE)];
	bool found = false;
	AUTO_GLOB paths = { 0 };

	glob(pattern, GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc && !found; i++)
		found = readlink(paths.gl_pathv[i], target, sizeof(target)) == sizeof(target) - 1 &&
			memcmp(target, PERF_EVENT_FILE, sizeof(target) - 1) == 0;
	return found;
}

/* The kernel doesn't say whose events use the LBR, so this adds a line with all who have any. */
static void add_suspects(struct buf *buf)
{
	size_t count = 0;
	AUTO_GLOB processes = { 0 };

	glob("/proc/[0-9]*", 0, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc && count < MAX_SUSPECTS; i++) {
		AUTO_FREE char *path = xprintf("%s/comm", processes.gl_pathv[i]);
		AUTO_FREE char *comm =
			has_perf_event(processes.gl_pathv[i]) ? read_file(path, NULL) : NULL;

		if (comm)
			buf_printf(buf, "%s%.*s (pid %s)",
				   count++ ? ", " : "\n  perf events are open in ",
				   (int)strcspn(comm, "\n"), comm, basename(processes.gl_pathv[i]));
	}
}

static enum status describe_users(const struct check *check, struct buf *text)
{
	if (check->refused.reason == LBRCAP_REASON_LBR_BUSY) {
		buf_str(text, check->refused.refusal);
		add_suspects(text);
		return STATUS_FAILED;
	}
	if (check->held_filter) {
		AUTO_FREE char *types = branch_filter_name(check->held_filter);

		buf_printf(text,
			   "lbrcap itself (%u reader%s, and any perf events), with --branch %s%s",
			   check->sessions, plural(check->sessions), types,
			   check->held_filter & BRANCH_USER ? " --user" : "");
		buf_str(text, "\n  " ONE_FILTER ": give the same");
		return STATUS_WARNING;
	}
	if (check->foreign_cpus) {
		buf_printf(text,
			   "someone else has it on, on %u CPU%s\n"
			   "  " ONE_FILTER ": match theirs, or one of you gets no branches",
			   check->foreign_cpus, plural(check->foreign_cpus));
		add_suspects(text);
		return STATUS_WARNING;
	}
	buf_str(text, check->is_connected ? "none" : "only the module can tell, and only to root");
	return check->is_connected ? STATUS_OK : STATUS_UNKNOWN;
}

void check_lbr_users(struct check *check)
{
	AUTO_FREE struct buf text = { 0 };
	enum status status = describe_users(check, &text);

	if (check->is_connected)
		json_unsigned(&check->fields, "sessions", check->sessions);
	if (check->is_connected && !check->held_filter)
		json_unsigned(&check->fields, "foreign_cpus", check->foreign_cpus);
	finding(check, "lbr_users", status, "%s", buf_string(&text));
}
