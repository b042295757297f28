// SPDX-License-Identifier: GPL-2.0
/* Looks for the file that has the debug information of an image. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/say.h"
#include "symbols/dwarf/files.h"
#include "symbols/dwarf/unzstd.h"

static const char *try_file(struct kernel *kernel, struct image *image, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return strerror(errno);
	return debuginfo_open(kernel, image, ends_with(path, ".zst") ? unzstd(fd) : fd, path);
}

/* Frees @path. */
static void try_candidate(struct kernel *kernel, struct image *image, char *path)
{
	const char *problem =
		image->debuginfo || access(path, F_OK) ? NULL : try_file(kernel, image, path);

	if (problem && problem != no_dwarf && problem != not_elf)
		say("ignoring %s: %s", path, problem);
	free(path);
}

static void search_folder(struct kernel *kernel, struct image *image, const char *folder)
{
	static const char *const core_files[][2] = {
		{ "boot/vmlinux-", "" },
		{ "boot/vmlinux-", ".debug" },
		{ "lib/modules/", "/vmlinux" },
		{ "usr/lib/modules/", "/vmlinux.debug" },
		{ "vmlinux-", "" },
	};

	if (image->build_id_size)
		try_candidate(kernel, image,
			      build_id_path(folder, image->build_id, image->build_id_size));
	if (!is_core(image))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(core_files); i++)
		try_candidate(kernel, image,
			      xprintf("%s/%s%s%s", folder, core_files[i][0], kernel->release,
				      core_files[i][1]));
	try_candidate(kernel, image, xprintf("%s/vmlinux", folder));
}

/* A module's file may have dashes for underscores, and ends in ".debug" or in ".ko" and more. */
static bool is_file_of(const char *file, const struct image *image)
{
	if (is_core(image))
		return starts_with(file, CORE_IMAGE);
	for (const char *name = image->name; *name; name++, file++)
		if (*file != *name && !(*file == '-' && *name == '_'))
			return false;
	return starts_with(file, ".ko") || strcmp(file, ".debug") == 0;
}

static void search_trees(struct kernel *kernel, struct image *image)
{
	list_debug_files(kernel);
	vector_for_each_pointer(file, &kernel->debug_files)
		if (is_file_of(basename(file), image))
			try_candidate(kernel, image, xstrdup(file));
}

static void search(struct kernel *kernel, struct image *image)
{
	const char *given = kernel->is_from_log && is_core(image) ? kernel->paths->vmlinux : NULL;
	const char *problem = given ? try_file(kernel, image, given) : NULL;

	if (problem)
		say("ignoring --vmlinux %s: %s\n  pass the unstripped vmlinux of %s", given,
		    problem, kernel->release);
	vector_for_each_pointer(folder, &kernel->paths->folders)
		search_folder(kernel, image, folder);
	search_folder(kernel, image, SYSTEM_DEBUG_DIR);
	if (is_core(image)) {
		try_candidate(kernel, image, xprintf("/boot/vmlinux-%s", kernel->release));
		try_candidate(kernel, image,
			      xprintf("/lib/modules/%s/build/vmlinux", kernel->release));
	}
	if (!image->debuginfo && (!is_core(image) || kernel->paths->folders.len))
		search_trees(kernel, image);
}

static void fetch(struct kernel *kernel, struct image *image)
{
	int fd = fetch_debug_file(image->name, image->build_id, image->build_id_size);
	const char *problem = fd < 0 ? NULL : debuginfo_open(kernel, image, fd, image->name);

	if (problem)
		say("ignoring what debuginfod has sent for %s: %s", image->name, problem);
}

struct debuginfo *debuginfo_get(struct kernel *kernel, struct image *image, bool may_fetch)
{
	if (!image || image->debuginfo)
		return image ? image->debuginfo : NULL;
	image_describe(kernel, image);
	if (!is_known_by_symbols(kernel, image) && (!image->build_id_size || !image->base))
		return NULL;
	if (!image->searched)
		search(kernel, image);
	image->searched = true;
	if (may_fetch && !image->fetched && !image->debuginfo && image->build_id_size) {
		image->fetched = true;
		fetch(kernel, image);
	}
	return image->debuginfo;
}

bool debuginfo_check_paths(struct kernel *kernel)
{
	struct image *core = kernel_image(kernel, CORE_IMAGE);
	const char *problem = "the kernel has no build ID to compare it with";
	AUTO_FREE char *id = NULL;

	vector_for_each_pointer(folder, &kernel->paths->folders) {
		AUTO_FREE char *path = xprintf("%s/.", folder);
		int error = access(path, R_OK) ? errno : 0;

		if (error) {
			say("--debug-dir %s: %s", folder, strerror(error));
			return false;
		}
	}
	if (!kernel->paths->vmlinux)
		return true;
	if (kernel->is_from_log) { /* which may be of several kernels */
		if (access(kernel->paths->vmlinux, R_OK) == 0)
			return true;
		say("can't use --vmlinux %s: %s", kernel->paths->vmlinux, strerror(errno));
		return false;
	}
	image_describe(kernel, core);
	if (core->build_id_size)
		problem = try_file(kernel, core, kernel->paths->vmlinux);
	if (!problem)
		return true;
	id = hex_string(core->build_id, core->build_id_size);
	say("can't use --vmlinux %s: %s\n  pass the unstripped vmlinux of %s, with build ID %s",
	    kernel->paths->vmlinux, problem, kernel->release, id);
	return false;
}
