// SPDX-License-Identifier: GPL-2.0
/* What --check can tell from CPUID, /proc and /sys alone. */
#include <sys/utsname.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/check/check.h"

#define SECURITY    "/sys/kernel/security/"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_VALUE   4 /* after a variable's attributes */

static bool has_symbol(const struct symtab *symtab, const char *name)
{
	vector_for_each(symbol, &symtab->symbols)
		if (symbol_is_named(symtab, symbol, name))
			return true;
	return false;
}

static const char *missing_option(const struct symtab *symtab)
{
	if (!has_symbol(symtab, "module_put") && access("/proc/modules", F_OK))
		return "CONFIG_MODULES";
	if (!has_symbol(symtab, "perf_event_create_kernel_counter"))
		return "CONFIG_PERF_EVENTS";
	return has_symbol(symtab, "register_kprobe") ? NULL : "CONFIG_KPROBES";
}

/* @kernel is NULL if its symbols can't be read. */
static void check_kernel(struct check *check, const struct kernel *kernel)
{
	struct utsname system;
	const char *missing;

	uname(&system);
	json_string(&check->fields, "release", system.release);
	missing = kernel ? missing_option(&kernel->symtab) : NULL;
	if (!kernel)
		finding(check, "kernel", STATUS_FAILED,
			"%s, with no /proc/kallsyms to read\n"
			"  mount /proc, and use a kernel with CONFIG_KALLSYMS",
			system.release);
	else if (!kernel->symtab.symbols.len)
		finding(check, "kernel", STATUS_FAILED, "%s, and /proc/kallsyms " IS_MASKED,
			system.release);
	else if (missing)
		finding(check, "kernel", STATUS_FAILED,
			"%s, built without %s\n  boot a kernel that has it", system.release,
			missing);
	else
		finding(check, "kernel", STATUS_OK, "%s", system.release);
}

static void check_cpu(struct check *check)
{
	const struct cpu *cpu = &check->cpu;
	long online = sysconf(_SC_NPROCESSORS_ONLN);

	json_string(&check->fields, "model_name", cpu->name);
	json_unsigned(&check->fields, "family", cpu->family);
	json_unsigned(&check->fields, "model", cpu->model);
	json_unsigned(&check->fields, "online", online);
	finding(check, "cpu", STATUS_OK, "%s (family %u, model %u), %ld online", cpu->name,
		cpu->family, cpu->model, online);

	if (*cpu->hypervisor)
		json_string(&check->fields, "signature", cpu->hypervisor);
	finding(check, "hypervisor", STATUS_OK, "%s", *cpu->hypervisor ? cpu->hypervisor : "none");
}

/* Before Linux 5.4, Debian's, SUSE's and Ubuntu's show only in the log. */
static bool log_shows_lockdown(void)
{
	AUTO_FREE char *log = read_kernel_log();

	return strstr(log, "Kernel is locked down from") || strstr(log, "] Lockdown: ");
}

/* RHEL 8's lockdown has the same file and no "confidentiality"; RHEL 7 has a securelevel. */
static const char *lockdown_level(void)
{
	if (file_has(SECURITY "lockdown", "[confidentiality]"))
		return "confidentiality";
	if (file_has(SECURITY "lockdown", "[integrity]"))
		return "integrity";
	if (read_number(SECURITY "securelevel", 0) > 0)
		return "securelevel";
	if (access(SECURITY "lockdown", F_OK) && log_shows_lockdown())
		return "on";
	return file_has("/proc/mounts", " securityfs ") ||
			       !file_has("/proc/filesystems", "securityfs") ?
		       "none" :
		       NULL;
}

/* Returns whether the kernel is known to be locked down. */
static bool check_lockdown(struct check *check)
{
	const char *level = lockdown_level();

	if (!level) {
		finding(check, "lockdown", STATUS_UNKNOWN,
			"securityfs isn't mounted\n"
			"  run 'mount -t securityfs none /sys/kernel/security'");
		return false;
	}
	json_string(&check->fields, "level", level);
	if (strcmp(level, "none") == 0) {
		finding(check, "lockdown", STATUS_OK, "none");
		return false;
	}
	if (strcmp(level, "confidentiality") == 0)
		finding(check, "lockdown", STATUS_FAILED,
			"confidentiality, which forbids probes\n  boot with lockdown=integrity");
	else if (strcmp(level, "on") == 0)
		finding(check, "lockdown", STATUS_WARNING,
			"on, which stops unsigned modules, --why and --insn, and in some kernels probes\n"
			"  the self-test tells; to lift it, boot without Secure Boot");
	else
		finding(check, "lockdown", STATUS_OK,
			"%s, which stops unsigned modules but not probes", level);
	return true;
}

static bool has_secure_boot(void)
{
	size_t size = 0;
	AUTO_FREE char *variable = read_file(SECURE_BOOT, &size);
	bool on = size > EFI_VALUE && variable[EFI_VALUE];

	return on;
}

static void check_signatures(struct check *check, bool locked_down)
{
	bool secure_boot = has_secure_boot();
	bool is_enforced =
		locked_down || file_has("/sys/module/module/parameters/sig_enforce", "Y");

	json_bool(&check->fields, "enforced", is_enforced);
	json_bool(&check->fields, "secure_boot", secure_boot);
	if (is_enforced && access("/sys/module/" LBRCAP_GENL_NAME, F_OK))
		finding(check, "signatures", STATUS_WARNING,
			"enforced%s: only a signed module loads\n"
			"  sign lbrcap.ko, and enrol the key with 'mokutil --import'",
			secure_boot ? ", under Secure Boot" : "");
	else
		finding(check, "signatures", STATUS_OK, "%senforced%s", is_enforced ? "" : "not ",
			secure_boot ? ", under Secure Boot" : "");
}

static void check_kptr_restrict(struct check *check, const struct kernel *kernel)
{
	long setting = read_number("/proc/sys/kernel/kptr_restrict", 0);

	json_unsigned(&check->fields, "value", setting);
	if (setting >= 2)
		finding(check, "kptr_restrict", STATUS_FAILED,
			"%ld, which hides the functions' addresses even from root\n"
			"  run 'sysctl kernel.kptr_restrict=1', which shows them to root alone",
			setting);
	else if (kernel->symtab.hidden && geteuid() == 0)
		finding(check, "kptr_restrict", STATUS_FAILED,
			"%ld, and this process is shown no addresses\n"
			"  run lbrcap-read with CAP_SYSLOG, outside any user namespace",
			setting);
	else
		finding(check, "kptr_restrict", STATUS_OK, "%ld", setting);
}

static void check_debuginfo(struct check *check, struct kernel *kernel)
{
	struct image *core = kernel_image(kernel, CORE_IMAGE);
	bool usable, found;

	if (!core->base) /* hidden from us, but any address will do to find the file */
		core->base = UNMOVED_TEXT;
	usable = debuginfo_check_paths(kernel);
	found = usable && debuginfo_get(kernel, core, false);
	json_bool(&check->fields, "found", found);
	if (found)
		finding(check, "debuginfo", STATUS_OK, "found, and of this build");
	else if (!usable)
		finding(check, "debuginfo", STATUS_FAILED,
			"--vmlinux or --debug-dir can't be used\n  correct it, or leave it out");
	else if (!have_debuginfo)
		finding(check, "debuginfo", STATUS_WARNING, "it " NEEDS_LIBDW);
	else
		finding(check, "debuginfo", STATUS_WARNING,
			"none: no source lines, and no inlined functions\n  " GET_DEBUGINFO);
}

/* Each patch has a folder: the kernel's own livepatch, then kpatch's two layouts, then kGraft. */
static void check_live_patches(struct check *check)
{
	AUTO_FREE struct buf names = { 0 };
	long count = 0;
	AUTO_GLOB paths = { 0 };

	glob("/sys/kernel/{livepatch/*/enabled,kpatch/*/enabled,kpatch/patches/*/enabled,kgraft/*/refs}",
	     GLOB_BRACE, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		char *path = paths.gl_pathv[i];

		if (ends_with(path, "enabled") && !read_number(path, 1))
			continue;
		*strrchr(path, '/') = '\0';
		buf_printf(&names, "%s%s", count++ ? ", " : "", basename(path));
	}
	json_unsigned(&check->fields, "count", count);
	if (count)
		finding(check, "live_patches", STATUS_WARNING,
			"%s\n  a patched function runs in its patch's module: probe it as module:name",
			buf_string(&names));
	else
		finding(check, "live_patches", STATUS_OK, "none");
}

static void check_mitigations(struct check *check)
{
	if (file_has(VULNERABILITIES "spectre_v2", "BHI: SW loop"))
		finding(check, "mitigations", STATUS_WARNING,
			"each system call begins with a loop of 64 branches, which hides what came before\n"
			"  probe deeper, or boot with spectre_bhi=vmexit where that is safe");
}

void check_system(struct check *check)
{
	bool has_symbols = access("/proc/kallsyms", R_OK) == 0;
	struct kernel kernel = { 0 };

	if (has_symbols)
		kernel_open(&kernel, &check->options->debug, false);
	check_kernel(check, has_symbols ? &kernel : NULL);
	check_cpu(check);
	check_signatures(check, check_lockdown(check));
	if (kernel.symtab.symbols.len) {
		check_kptr_restrict(check, &kernel);
		check_debuginfo(check, &kernel);
	}
	check_live_patches(check);
	check_mitigations(check);
	kernel_free(&kernel);
}
