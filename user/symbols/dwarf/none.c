// SPDX-License-Identifier: GPL-2.0
/* A reader without libdw has no debug information, and the options that name some are refused. */
#include <unistd.h>

#include "symbols/debuginfo.h"
#include "symbols/elfsyms.h"

const bool have_debuginfo = false;

bool debuginfo_check_paths(struct kernel *kernel)
{
	return true;
}

struct debuginfo *debuginfo_get(struct kernel *kernel, struct image *image, bool may_fetch)
{
	return NULL;
}

void debuginfo_srcline(struct debuginfo *debuginfo, u64 addr, struct srcline *srcline)
{
}

struct type debuginfo_function(struct debuginfo *debuginfo, u64 addr)
{
	return (struct type){ 0 };
}

void debuginfo_find_function(struct debuginfo *debuginfo, const char *name, struct copies *copies)
{
}

int debuginfo_find_line(struct debuginfo *debuginfo, const char *file, int line,
			struct copies *copies)
{
	return -1;
}

struct elfsyms *elfsyms_load(int fd)
{
	close(fd);
	return xzalloc(0);
}

void elfsyms_free(void *elfsyms)
{
	free(elfsyms);
}

char *elfsyms_label(const struct elfsyms *file, u64 offset)
{
	return NULL;
}
