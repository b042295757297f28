// SPDX-License-Identifier: GPL-2.0
/* dwz may move what several files have in common into one more, which each names with its ID. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/say.h"
#include "symbols/dwarf/files.h"

struct link {
	struct debuginfo *debuginfo;
	const char *name;
	const void *id;
	ssize_t id_size;
};

/* Takes over @fd. */
static void try_fd(const struct link *link, int fd)
{
	Dwarf *shared = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
	const void *id;

	if (shared && dwelf_elf_gnu_build_id(dwarf_getelf(shared), &id) == link->id_size &&
	    memcmp(id, link->id, link->id_size) == 0) {
		dwarf_setalt(link->debuginfo->dwarf, shared);
		link->debuginfo->shared = shared;
		link->debuginfo->shared_fd = fd;
	} else if (fd >= 0) {
		dwarf_end(shared);
		close(fd);
	}
}

/* Frees @path. */
static void try_path(const struct link *link, char *path)
{
	if (!link->debuginfo->shared)
		try_fd(link, open(path, O_RDONLY | O_CLOEXEC));
	free(path);
}

static void try_beside(const struct link *link, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	int len = real ? (int)(basename(real) - real) : 0;

	try_path(link, xprintf("%.*s%s", *link->name == '/' ? 0 : len, real ?: "", link->name));
	try_path(link, xprintf("%.*s%s", len, real ?: "", basename(link->name)));
}

const char *shared_open(struct debuginfo *debuginfo, struct kernel *kernel, const char *path)
{
	struct link link = { debuginfo };

	link.id_size = dwelf_dwarf_gnu_debugaltlink(debuginfo->dwarf, &link.name, &link.id);
	if (link.id_size <= 0)
		return NULL;
	try_beside(&link, path);
	vector_for_each_pointer(folder, &kernel->paths->folders)
		try_path(&link, build_id_path(folder, link.id, link.id_size));
	try_path(&link, build_id_path(SYSTEM_DEBUG_DIR, link.id, link.id_size));
	if (!debuginfo->shared)
		list_debug_files(kernel);
	vector_for_each_pointer(file, &kernel->debug_files)
		if (strcmp(basename(file), basename(link.name)) == 0)
			try_path(&link, xstrdup(file));
	if (!debuginfo->shared)
		try_fd(&link, fetch_debug_file(basename(link.name), link.id, link.id_size));
	if (debuginfo->shared)
		return NULL;
	say("%s needs %s, of the same build\n  put that in a --debug-dir", path, link.name);
	return "dwz has moved a part of it into a file that wasn't found";
}

void shared_close(struct debuginfo *debuginfo)
{
	if (!debuginfo->shared)
		return;
	dwarf_end(debuginfo->shared);
	close(debuginfo->shared_fd);
}
