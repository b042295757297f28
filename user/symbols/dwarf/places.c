// SPDX-License-Identifier: GPL-2.0
/* The places that hold debug information: folders, and debuginfod. */
#include <ftw.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <linux/magic.h>

#include "base/say.h"
#include "symbols/dwarf/files.h"

static struct kernel *walked_kernel; /* nftw() passes nothing on */

/* Not by FTW_MOUNT, to which a subvolume, or any file of an overlay, is another mount. */
static int note_file(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	struct statfs system;

	if (type != FTW_D)
		*vector_add(&walked_kernel->debug_files) = xstrdup(path);
	else if (!statfs(path, &system) &&
		 (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC))
		return FTW_SKIP_SUBTREE;
	return FTW_CONTINUE;
}

/* A kernel's own folder has links to its whole source, which aren't followed. */
static void list_system_tree(const char *folder, const char *release)
{
	AUTO_FREE char *path = xprintf("%s/%s/.", folder, release);

	nftw(path, note_file, 16, FTW_ACTIONRETVAL | FTW_PHYS);
}

void list_debug_files(struct kernel *kernel)
{
	if (kernel->has_debug_files)
		return;
	kernel->has_debug_files = true;
	walked_kernel = kernel;
	vector_for_each_pointer(folder, &kernel->paths->folders)
		nftw(folder, note_file, 16, FTW_ACTIONRETVAL);
	list_system_tree(SYSTEM_DEBUG_DIR "/lib/modules", kernel->release);
	list_system_tree(SYSTEM_DEBUG_DIR "/usr/lib/modules", kernel->release);
	list_system_tree("/lib/modules", kernel->release);
}

char *build_id_path(const char *folder, const u8 *id, size_t size)
{
	AUTO_FREE char *hex = hex_string(id, size);

	return xprintf("%s/.build-id/%.2s/%s.debug", folder, hex, hex + MIN(2, strlen(hex)));
}

/* libdw's standard search ends at debuginfod, where it has been built to. */
int fetch_debug_file(const char *name, const u8 *id, size_t size)
{
	static char *no_folders = "";
	static const Dwfl_Callbacks by_build_id = { .debuginfo_path = &no_folders };
	const char *servers = getenv("DEBUGINFOD_URLS");
	Dwfl_Module *module;
	AUTO_FREE char *path = NULL;
	void *data = NULL;
	Dwfl *dwfl;
	int fd;

	if (!servers || !*servers)
		return -1;
	say("asking debuginfod for the debug information of %s", name);
	dwfl = dwfl_begin(&by_build_id);
	module = dwfl_report_module(dwfl, name, 0, 1);
	dwfl_module_report_build_id(module, id, size, 0);
	fd = dwfl_standard_find_debuginfo(module, &data, name, 0, NULL, NULL, 0, &path);
	dwfl_end(dwfl);
	return fd;
}
