// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>
#include <unistd.h>

#include "base/buf.h"
#include "symbols/elfsyms.h"

struct function {
	u64 offset, size;
	size_t name;
};

struct elfsyms {
	VECTOR(struct function) functions;
	struct buf names;
};

static void add_symbols(struct elfsyms *file, Elf *elf, Elf_Scn *table, size_t strings)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, strings, symbol.st_name);
		GElf_Shdr text;

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size || !name ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &text))
			continue;
		*vector_add(&file->functions) =
			(struct function){ symbol.st_value - text.sh_addr + text.sh_offset,
					   symbol.st_size, file->names.len };
		buf_add(&file->names, name, strlen(name) + 1);
	}
}

static void read_functions(struct elfsyms *file, int fd)
{
	Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			add_symbols(file, elf, section, header.sh_link);
	elf_end(elf);
}

static int by_offset(const void *a, const void *b)
{
	const struct function *x = a, *y = b;

	return x->offset != y->offset ? COMPARE(x->offset, y->offset) : COMPARE(x->name, y->name);
}

struct elfsyms *elfsyms_load(int fd)
{
	struct elfsyms *file = xzalloc(sizeof(*file));

	if (fd >= 0) {
		read_functions(file, fd);
		close(fd);
	}
	vector_sort(&file->functions, by_offset);
	return file;
}

void elfsyms_free(void *elfsyms)
{
	struct elfsyms *file = elfsyms;

	free(file->functions.at);
	buf_free(&file->names);
	free(file);
}

static int holds(const void *offset, const void *element)
{
	const struct function *function = element;

	if (*(const u64 *)offset < function->offset)
		return -1;
	return *(const u64 *)offset - function->offset >= function->size;
}

char *elfsyms_label(const struct elfsyms *file, u64 offset)
{
	const struct function *function = NULL;

	if (file->functions.len)
		function = bsearch(&offset, file->functions.at, file->functions.len,
				   sizeof(*function), holds);
	if (!function)
		return NULL;
	return xprintf("%s+0x%llx", file->names.data + function->name, offset - function->offset);
}
