// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/io.h"
#include "base/say.h"
#include "symbols/kernel.h"

#define CHECK_PERIOD_NS (NSEC_PER_SEC / 10)
#define GRACE_NS	NSEC_PER_SEC

static void clear_image(struct image *image)
{
	if (image->debuginfo)
		image->close_debuginfo(image->debuginfo);
	vector_for_each(section, &image->sections)
		free(section->name);
	free(image->sections.at);
	free(image->name);
	memset(image, 0, sizeof(*image));
}

struct image *kernel_image(struct kernel *kernel, const char *name)
{
	vector_for_each_pointer(image, &kernel->images)
		if (strcmp(image->name, name) == 0)
			return image;
	return NULL;
}

struct image *kernel_add_image(struct kernel *kernel, const char *name, u64 base)
{
	struct image *image = kernel_image(kernel, name);

	if (image)
		clear_image(image);
	else
		*vector_add(&kernel->images) = image = xzalloc(sizeof(*image));
	image->name = xstrdup(name);
	image->base = base;
	return image;
}

static void read_build_id(struct image *image, const char *path)
{
	size_t size = 0;
	AUTO_FREE char *notes = read_file(path, &size);
	Elf64_Nhdr note;

	for (size_t at = 0; notes && at + sizeof(note) <= size;) {
		size_t name = at + sizeof(note), value;

		memcpy(&note, notes + at, sizeof(note));
		value = name + ((note.n_namesz + 3UL) & ~3UL);
		at = value + ((note.n_descsz + 3UL) & ~3UL);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= MAX_BUILD_ID &&
		    strcmp(notes + name, ELF_NOTE_GNU) == 0) {
			image->build_id_size = note.n_descsz;
			memcpy(image->build_id, notes + value, note.n_descsz);
			break;
		}
	}
}

static void read_sections(struct image *image)
{
	AUTO_FREE char *pattern = xprintf("/sys/module/%s/sections/*text*", image->name);
	AUTO_GLOB paths = { 0 };

	glob(pattern, GLOB_PERIOD | GLOB_NOSORT, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		AUTO_FREE char *text = read_file(paths.gl_pathv[i], NULL);
		const char *name = basename(paths.gl_pathv[i]);

		if (text && !starts_with(name, ".init"))
			*vector_add(&image->sections) =
				(struct section){ xstrdup(name), strtoull(text, NULL, 16) };
	}
}

static void read_module_id(struct image *image, const char *name)
{
	AUTO_FREE char *path = xprintf("/sys/module/%s/notes/.note.gnu.build-id", name);

	read_build_id(image, path);
}

/* A module that is built and loaded again often gets its old address. */
static bool is_rebuilt(const struct image *image)
{
	struct image now = { 0 };

	read_module_id(&now, image->name);
	return now.build_id_size && memcmp(now.build_id, image->build_id, now.build_id_size) != 0;
}

/* Each load of a module sends a uevent, and their number is far cheaper to read than the list. */
static bool has_new_uevents(struct kernel *kernel)
{
	u64 before = kernel->uevents;
	char number[32] = "";

	if (pread(kernel->uevents_fd, number, sizeof(number) - 1, 0) > 0)
		kernel->uevents = strtoull(number, NULL, 10);
	return kernel->uevents != before;
}

void image_describe(const struct kernel *kernel, struct image *image)
{
	if (image->described || !kernel->live)
		return;
	image->described = true;
	if (strcmp(image->name, CORE_IMAGE) == 0)
		read_build_id(image, "/sys/kernel/notes");
	else
		read_sections(image);
}

static void add_module(struct kernel *kernel, const char *name, u64 base, bool is_loading)
{
	struct image *image = kernel_add_image(kernel, name, base);

	read_module_id(image, name);
	image->is_loading = is_loading;
}

/* A module's init text keeps its names a while after it has gone, for hits still queued. */
static bool is_current(struct image *image, u64 base, bool is_loading, bool compare_builds)
{
	if (!image || image->base != base || image->is_gone)
		return false;
	if (!image->is_loading)
		return !compare_builds || !is_rebuilt(image);
	if (!is_loading && !image->loaded_ns)
		image->loaded_ns = clock_ns(CLOCK_MONOTONIC);
	return is_loading || clock_ns(CLOCK_MONOTONIC) < image->loaded_ns + GRACE_NS;
}

/* Returns whether a module may be new. A line is "name size users holders state address". */
static bool read_modules(struct kernel *kernel, bool compare_builds)
{
	AUTO_FREE char *text = read_file("/proc/modules", NULL);
	char *rest = text, *line;
	bool has_new = false;
	AUTO_DROP struct table loaded = { 0 };

	kernel->has_init_code = false;
	kernel->lacks_module_list = !text || !*text;
	if (kernel->lacks_module_list)
		return compare_builds;
	while ((line = strsep(&rest, "\n"))) {
		const char *address = strstr(line, " 0x");
		bool is_loading = strstr(line, " Loading ");
		u64 base;

		if (!address)
			continue;
		base = strtoull(address, NULL, 16);
		*strchrnul(line, ' ') = '\0';
		table_mark(&loaded, hash_string(line));
		if (!is_current(kernel_image(kernel, line), base, is_loading, compare_builds)) {
			add_module(kernel, line, base, is_loading);
			has_new = true;
		}
	}
	for (size_t i = 1; i < kernel->images.len; i++) {
		struct image *image = kernel->images.at[i];

		if (!image->is_gone && !table_get(&loaded, hash_string(image->name))) {
			image->is_gone = true;
			kernel->stale_since_ns = image->loaded_ns = clock_ns(CLOCK_MONOTONIC);
		}
		/* Its init function has failed. */
		if (image->is_gone && image->is_loading &&
		    clock_ns(CLOCK_MONOTONIC) >= image->loaded_ns + GRACE_NS) {
			image->is_loading = false;
			has_new = true;
		}
		kernel->has_init_code |= image->is_loading;
	}
	return has_new;
}

static void add_modules_of_symbols(struct kernel *kernel)
{
	AUTO_DROP struct table seen = { 0 };

	vector_for_each(symbol, &kernel->symtab.symbols) {
		const char *name = symbol_module(&kernel->symtab, symbol);

		if (symbol->module && !is_generated_module(name) &&
		    table_mark(&seen, hash_string(name)))
			add_module(kernel, name, symbol->addr, false);
	}
}

static void carry_over(struct kernel *kernel, const struct symtab *old_symtab,
		       const struct table *old_blocks, const struct symbol *symbol)
{
	const struct symtab *now = &kernel->symtab;
	size_t next = vector_count_below(&now->symbols, symbol->addr);
	u64 room =
		next < now->symbols.len ? now->symbols.at[next].addr - symbol->addr : symbol->size;

	symtab_insert(&kernel->symtab, symbol->addr, MIN(symbol->size, room),
		      symbol_name(old_symtab, symbol), symbol_module(old_symtab, symbol));
	for (u64 addr = symbol->addr - symbol->addr % CODE_BLOCK;
	     addr < symbol->addr + symbol->size; addr += CODE_BLOCK)
		if (table_get(old_blocks, addr))
			code_add_block(&kernel->code, addr, table_get(old_blocks, addr));
}

/* Init code may be freed before its hits are read. It stays known where nothing else has come. */
static void keep_init_code(struct kernel *kernel, const struct symtab *old_symtab,
			   const struct table *old_blocks)
{
	vector_for_each(symbol, &old_symtab->symbols) {
		const struct image *image =
			symbol->module ? kernel_image(kernel, symbol_module(old_symtab, symbol)) :
					 NULL;

		if (image && image->is_loading && symtab_find(old_symtab, symbol->addr) == symbol &&
		    !symtab_find(&kernel->symtab, symbol->addr))
			carry_over(kernel, old_symtab, old_blocks, symbol);
	}
}

static void read_symbols(struct kernel *kernel, bool with_variables)
{
	struct symtab old_symtab = kernel->symtab;
	struct table old_blocks = kernel->code.blocks;

	bpf_programs_have_changed(&kernel->bpf);
	kernel->has_stale_bpf = false;
	kernel->stale_since_ns = 0;
	kernel->code.blocks = (struct table){ 0 };
	kernel->symtab = (struct symtab){ .wants_variables = with_variables };
	if (!symtab_load(&kernel->symtab, "/proc/kallsyms"))
		die("can't read /proc/kallsyms: %s\n"
		    "  mount /proc, and use a kernel with CONFIG_KALLSYMS",
		    strerror(errno));
	if (kernel->lacks_module_list)
		add_modules_of_symbols(kernel);
	if (kernel->has_init_code)
		keep_init_code(kernel, &old_symtab, &old_blocks);
	symtab_free(&old_symtab);
	table_clear(&old_blocks, free);
}

void kernel_open(struct kernel *kernel, const struct debug_paths *paths, bool with_variables)
{
	struct utsname system;
	struct image *core;

	memset(kernel, 0, sizeof(*kernel));
	uname(&system);
	kernel->paths = paths;
	kernel->live = kernel->code.live = true;
	kernel->release = xstrdup(system.release);
	core = kernel_add_image(kernel, CORE_IMAGE, 0);
	kernel->uevents_fd = open("/sys/kernel/uevent_seqnum", O_RDONLY | O_CLOEXEC);
	read_modules(kernel, has_new_uevents(kernel));
	read_symbols(kernel, with_variables);
	core->base = kernel->symtab.text_start;
}

/* An unloaded module keeps its names a while, for hits still queued, unless another loads. */
bool kernel_refresh(struct kernel *kernel)
{
	u64 now = clock_ns(CLOCK_MONOTONIC);
	bool may_have_loaded = has_new_uevents(kernel);

	if (!may_have_loaded && !kernel->stale_since_ns &&
	    now - kernel->checked_ns < CHECK_PERIOD_NS) {
		kernel->has_stale_bpf =
			kernel->has_stale_bpf || bpf_programs_have_grown(&kernel->bpf);
		return false;
	}
	kernel->checked_ns = now;
	kernel->has_stale_bpf = kernel->has_stale_bpf || bpf_programs_have_changed(&kernel->bpf);
	if (!read_modules(kernel, may_have_loaded) &&
	    !(kernel->stale_since_ns && now > kernel->stale_since_ns + GRACE_NS))
		return false;
	read_symbols(kernel, false);
	return true;
}

void kernel_read_again(struct kernel *kernel)
{
	read_modules(kernel, has_new_uevents(kernel));
	read_symbols(kernel, kernel->symtab.wants_variables);
}

void kernel_free(struct kernel *kernel)
{
	vector_for_each_pointer(image, &kernel->images) {
		clear_image(image);
		free(image);
	}
	vector_for_each_pointer(file, &kernel->debug_files)
		free(file);
	free(kernel->debug_files.at);
	free(kernel->images.at);
	free(kernel->plain_callees.at);
	if (kernel->live && kernel->uevents_fd >= 0)
		close(kernel->uevents_fd);
	free(kernel->release);
	symtab_free(&kernel->symtab);
	code_free(&kernel->code);
}

size_t kernel_read(struct kernel *kernel, u64 addr, u8 *bytes, size_t size)
{
	const struct symbol *symbol = symtab_find(&kernel->symtab, addr);

	if (!symbol)
		return 0;
	return code_read(&kernel->code, addr, bytes, MIN(size, symbol->addr + symbol->size - addr));
}

void kernel_keep_code(struct kernel *kernel, const char *module)
{
	vector_for_each(symbol, &kernel->symtab.symbols) {
		if (strcmp(symbol_module(&kernel->symtab, symbol), module) != 0)
			continue;
		for (u64 addr = symbol->addr - symbol->addr % CODE_BLOCK;
		     addr < symbol->addr + symbol->size; addr += CODE_BLOCK)
			code_block(&kernel->code, addr);
	}
}

enum role kernel_role(const struct kernel *kernel, u64 addr)
{
	const struct symbol *symbol = symtab_find(&kernel->symtab, addr);

	return symbol ? name_role(symbol_name(&kernel->symtab, symbol)) : ROLE_FUNCTION;
}

u64 kernel_past_padding(const struct kernel *kernel, u64 addr)
{
	const struct symbol *symbol = symtab_find(&kernel->symtab, addr);

	if (!symbol || addr == symbol->addr ||
	    name_role(symbol_name(&kernel->symtab, symbol)) != ROLE_PADDING)
		return addr;
	return symbol->addr + symbol->size;
}

char *kernel_function_name(const struct kernel *kernel, u64 addr)
{
	const struct symbol *symbol = symtab_find(&kernel->symtab, addr);

	if (kernel_role(kernel, addr) == ROLE_PADDING)
		symbol = symtab_find(&kernel->symtab, symbol->addr + symbol->size);
	return symbol ? xstrdup(symbol_name(&kernel->symtab, symbol)) : NULL;
}

bool kernel_same_function(const struct kernel *kernel, u64 a, u64 b)
{
	const struct symtab *symtab = &kernel->symtab;
	const struct symbol *x = symtab_find(symtab, a), *y = symtab_find(symtab, b);

	if (!x || !y)
		return false;
	return x == y || same_function(symbol_name(symtab, x), symbol_name(symtab, y));
}
