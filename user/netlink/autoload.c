// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/lbrcap.h>

#include "base/io.h"
#include "netlink/autoload.h"

#define SIGN_IT \
	"sign it, as the kernel wants a signature that it trusts: see Secure Boot in docs/installing.md"

static char problem[512];

bool module_is_installed(void)
{
	AUTO_FREE char *path = NULL;
	struct utsname system;

	uname(&system);
	path = xprintf("/lib/modules/%s/modules.dep", system.release);
	return file_has(path, LBRCAP_GENL_NAME ".ko");
}

/* The words are those of module/base/release.c. */
const char *autoload_mismatch(void)
{
	static const char words[] = LBRCAP_GENL_NAME ": built for kernel ";
	AUTO_FREE char *log = read_kernel_log();
	const char *last = NULL;

	for (char *at = log; (at = strstr(at, words)); at += strlen(words))
		last = at + strlen(words);
	if (last)
		snprintf(problem, sizeof(problem),
			 "this kernel has refused an lbrcap.ko that was built for kernel %.*s\n"
			 "  build one for this kernel with 'make install' or 'dkms autoinstall'",
			 (int)MIN(strcspn(last, ",\n"), 64), last);
	return last ? problem : NULL;
}

static const char *remedy_for(const char *error)
{
	if (strcasestr(error, "key was rejected") || strcasestr(error, "key not available"))
		return SIGN_IT;
	if (strstr(error, "unsupported"))
		return "SLES loads it with 'modprobe --allow-unsupported lbrcap'";
	if (!strstr(error, "not permitted"))
		return NULL;
	if (read_number("/proc/sys/kernel/modules_disabled", 0))
		return "kernel.modules_disabled is set, and only a reboot clears it";
	return "load it on the host, outside any container; under lockdown, " SIGN_IT;
}

/* Returns what it has printed, or NULL. To be freed. */
static char *run_modprobe(void)
{
	char *said = NULL;
	size_t size = 0;
	FILE *output;
	pid_t child;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	child = fork();
	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		execlp("modprobe", "modprobe", LBRCAP_GENL_NAME, NULL);
		execl("/sbin/modprobe", "modprobe", LBRCAP_GENL_NAME, NULL);
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	output = fdopen(ends[0], "r");
	if (output && getdelim(&said, &size, '\0', output) <= 0 && said)
		*said = '\0';
	if (output)
		fclose(output);
	if (child > 0)
		waitpid(child, NULL, 0);
	return said;
}

const char *autoload(void)
{
	AUTO_FREE char *error = run_modprobe();
	const char *remedy;

	if (!error || !*error || !module_is_installed())
		return NULL;
	remedy = remedy_for(error);
	if (!remedy && autoload_mismatch())
		return problem;
	snprintf(problem, sizeof(problem),
		 "the lbrcap module is installed, but doesn't load: %.*s\n  %s",
		 (int)strcspn(error, "\n"), error,
		 remedy ?: "'modprobe -v lbrcap' and 'dmesg' may say more");
	return problem;
}
