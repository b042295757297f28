// SPDX-License-Identifier: GPL-2.0
/* Finds the debug information of an image, and makes sure that it is of the same build. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/say.h"
#include "symbols/dwarf/dies.h"
#include "symbols/dwarf/unzstd.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

const bool have_debuginfo = true;

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_nothing,
	.section_address = dwfl_offline_section_address,
};

static bool is_core(const struct image *image)
{
	return strcmp(image->name, CORE_IMAGE) == 0;
}

static u64 symbol_value(Dwfl_Module *module, const char *wanted)
{
	/* From the end, where the global symbols are. */
	for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym(module, i, &symbol, NULL);

		if (name && strcmp(name, wanted) == 0)
			return symbol.st_value;
	}
	return 0;
}

/* KASLR moves all of vmlinux by one offset, and the loader each section of a module by its own. */
static void relocate(struct debuginfo *debuginfo, const struct image *image, Dwfl_Module *module)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	u64 stext = is_core(image) ? symbol_value(module, "_stext") - bias : 0;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name;
		GElf_Shdr header;
		u64 live = 0;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		name = elf_strptr(elf, names, header.sh_name);
		if (stext - header.sh_addr < header.sh_size && is_core(image))
			live = image->base - (stext - header.sh_addr);
		for (size_t i = 0; name && i < image->sections.len; i++)
			if (strcmp(name, image->sections.at[i].name) == 0)
				live = image->sections.at[i].addr;
		if (live)
			*vector_add(&debuginfo->relocations) =
				(struct relocation){ header.sh_addr, live, header.sh_size };
	}
}

static char *hex_id(const u8 *id, size_t size)
{
	struct buf hex = { 0 };

	for (size_t i = 0; i < size; i++)
		buf_printf(&hex, "%02x", id[i]);
	return buf_string(&hex);
}

static const char other_build[] = "it is from another build: the build IDs differ";
static const char other_code[] = "it is from another build: its functions aren't those in the log";

static const char *load(struct debuginfo *debuginfo, const struct kernel *kernel,
			const struct image *image, int fd)
{
	Dwfl_Module *module = dwfl_report_offline(debuginfo->dwfl, image->name, image->name, fd);
	const unsigned char *id;
	Dwarf_Addr ignored;
	int id_size;

	if (!module) {
		close(fd);
		return "it isn't an ELF file";
	}
	dwfl_report_end(debuginfo->dwfl, NULL, NULL);
	id_size = dwfl_module_build_id(module, &id, &ignored);
	if (!kernel->is_from_log &&
	    (id_size != (int)image->build_id_size || memcmp(id, image->build_id, id_size) != 0))
		return other_build;
	debuginfo->dwarf = dwfl_module_getdwarf(module, &ignored);
	if (!debuginfo->dwarf)
		return "it has no debug information";
	if (!kernel->is_from_log)
		relocate(debuginfo, image, module);
	else if (!match_symbols(debuginfo, module, kernel, image->name))
		return other_code;
	if (!debuginfo->relocations.len)
		return "the kernel hides where that code is loaded";
	debuginfo_index(debuginfo);
	return NULL;
}

static void debuginfo_close(struct debuginfo *debuginfo)
{
	dwfl_end(debuginfo->dwfl);
	free(debuginfo->relocations.at);
	free(debuginfo->type_dies.at);
	table_drop(&debuginfo->type_ids);
	free(debuginfo->units.at);
	free(debuginfo->ranges.at);
	free(debuginfo->source_root);
	free(debuginfo);
}

/* Takes over @fd. Returns NULL once the image has its debug information, or else why not. */
static const char *try_fd(const struct kernel *kernel, struct image *image, int fd)
{
	struct debuginfo *debuginfo = xzalloc(sizeof(*debuginfo));
	const char *problem;

	debuginfo->dwfl = dwfl_begin(&callbacks);
	problem = load(debuginfo, kernel, image, fd);
	if (problem)
		debuginfo_close(debuginfo);
	else
		image->debuginfo = debuginfo;
	image->close_debuginfo = debuginfo_close;
	return problem;
}

static const char *try_file(const struct kernel *kernel, struct image *image, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return strerror(errno);
	return try_fd(kernel, image, ends_with(path, ".zst") ? unzstd(fd) : fd);
}

/* Frees @path. */
static void try_candidate(const struct kernel *kernel, struct image *image, char *path)
{
	const char *problem = image->debuginfo ? NULL : try_file(kernel, image, path);

	if (problem == other_build || problem == other_code)
		say("ignoring %s: %s", path, problem);
	free(path);
}

static void search_folder(const struct kernel *kernel, struct image *image, const char *folder)
{
	static const char *const core_files[][2] = {
		{ "boot/vmlinux-", "" },
		{ "boot/vmlinux-", ".debug" },
		{ "lib/modules/", "/vmlinux" },
		{ "usr/lib/modules/", "/vmlinux.debug" },
		{ "vmlinux-", "" },
	};
	AUTO_FREE char *id = hex_id(image->build_id, image->build_id_size);

	if (*id)
		try_candidate(kernel, image,
			      xprintf("%s/.build-id/%.2s/%s.debug", folder, id, id + 2));
	if (!is_core(image))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(core_files); i++)
		try_candidate(kernel, image,
			      xprintf("%s/%s%s%s", folder, core_files[i][0], kernel->release,
				      core_files[i][1]));
	try_candidate(kernel, image, xprintf("%s/vmlinux", folder));
}

static struct kernel *walked_kernel; /* nftw() passes nothing on */

static int note_file(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	const char *name = path + walk->base;

	if (type != FTW_D && (strstr(name, ".ko") || starts_with(name, CORE_IMAGE)))
		*vector_add(&walked_kernel->debug_files) = xstrdup(path);
	return 0;
}

static void list_tree(struct kernel *kernel, const char *folder, const char *release)
{
	AUTO_FREE char *path = xprintf("%s/%s", folder, release);

	walked_kernel = kernel;
	nftw(path, note_file, 16, FTW_PHYS | FTW_MOUNT);
}

/* A module's file may have dashes for underscores, and any ending after ".ko". */
static bool is_file_of(const char *file, const struct image *image)
{
	if (is_core(image))
		return starts_with(file, CORE_IMAGE);
	for (const char *name = image->name; *name; name++, file++)
		if (*file != *name && !(*file == '-' && *name == '_'))
			return false;
	return starts_with(file, ".ko");
}

static void search_trees(struct kernel *kernel, struct image *image)
{
	if (!kernel->has_debug_files) {
		kernel->has_debug_files = true;
		vector_for_each_pointer(folder, &kernel->paths->folders)
			list_tree(kernel, folder, "");
		list_tree(kernel, SYSTEM_DEBUG_DIR "/lib/modules", kernel->release);
		list_tree(kernel, SYSTEM_DEBUG_DIR "/usr/lib/modules", kernel->release);
		list_tree(kernel, "/lib/modules", kernel->release);
	}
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

/* libdw's standard search ends at debuginfod, where it has been built to. */
static void fetch(const struct kernel *kernel, struct image *image)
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
		return;
	say("asking debuginfod for the debug information of %s", image->name);
	dwfl = dwfl_begin(&by_build_id);
	module = dwfl_report_module(dwfl, image->name, 0, 1);
	dwfl_module_report_build_id(module, image->build_id, image->build_id_size, 0);
	fd = dwfl_standard_find_debuginfo(module, &data, image->name, 0, NULL, NULL, 0, &path);
	if (fd >= 0)
		try_fd(kernel, image, fd);
	dwfl_end(dwfl);
}

struct debuginfo *debuginfo_get(struct kernel *kernel, struct image *image, bool may_fetch)
{
	if (!image || image->debuginfo)
		return image ? image->debuginfo : NULL;
	image_describe(kernel, image);
	if (!kernel->is_from_log && (!image->build_id_size || !image->base))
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
	id = hex_id(core->build_id, core->build_id_size);
	say("can't use --vmlinux %s: %s\n  pass the unstripped vmlinux of %s, with build ID %s",
	    kernel->paths->vmlinux, problem, kernel->release, id);
	return false;
}
