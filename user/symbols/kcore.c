// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "symbols/kcore.h"

struct segment {
	u64 addr, size, offset;
};

static bool read_at(const struct code *code, void *data, size_t size, u64 offset)
{
	return pread(code->fd, data, size, (off_t)offset) == (ssize_t)size;
}

static void open_kcore(struct code *code)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (code->opened)
		return;
	code->opened = true;
	code->fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	code->error = code->fd < 0 ? errno : 0;
	if (code->fd < 0 || !read_at(code, &header, sizeof(header), 0))
		return;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (read_at(code, &segment, sizeof(segment),
			    header.e_phoff + i * sizeof(segment)) &&
		    segment.p_type == PT_LOAD)
			*vector_add(&code->segments) =
				(struct segment){ segment.p_vaddr, segment.p_filesz,
						  segment.p_offset };
}

const char *code_problem(struct code *code)
{
	open_kcore(code);
	if (code->segments.len)
		return NULL;
	if (!code->error)
		return "/proc/kcore " IS_MASKED;
	if (code->error == ENOENT)
		return "this kernel has no /proc/kcore, or this /proc hides it";
	return "/proc/kcore can't be read: that needs root with CAP_SYS_RAWIO, and no lockdown";
}

void code_add_block(struct code *code, u64 addr, const u8 *bytes)
{
	free(table_put(&code->blocks, addr, xmemdup(bytes, CODE_BLOCK)));
}

const u8 *code_block(struct code *code, u64 addr)
{
	const u8 *block = table_get(&code->blocks, addr);
	u8 bytes[CODE_BLOCK];

	if (block || !code->live)
		return block;
	open_kcore(code);
	vector_for_each(segment, &code->segments) {
		if (addr - segment->addr < segment->size &&
		    read_at(code, bytes, sizeof(bytes), segment->offset + addr - segment->addr)) {
			code_add_block(code, addr, bytes);
			break;
		}
	}
	return table_get(&code->blocks, addr);
}

size_t code_read(struct code *code, u64 addr, u8 *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		size_t skip = (addr + done) % CODE_BLOCK, len = MIN(size - done, CODE_BLOCK - skip);
		const u8 *block = code_block(code, addr + done - skip);

		if (!block)
			break;
		memcpy(bytes + done, block + skip, len);
		done += len;
	}
	return done;
}

void code_forget(struct code *code)
{
	table_clear(&code->blocks, free);
}

void code_free(struct code *code)
{
	code_forget(code);
	free(code->segments.at);
	if (code->opened && code->fd >= 0)
		close(code->fd);
}
