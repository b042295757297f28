// SPDX-License-Identifier: GPL-2.0
/* A reader without libdw has no debug information, and the options that name some are refused. */
#ifndef HAVE_LIBDW
#include "symbols/debuginfo.h"

const bool have_debuginfo = false;

bool debuginfo_check_options(struct kernel *kernel)
{
	return true;
}

struct debuginfo *debuginfo_get(struct kernel *kernel, struct image *image, bool may_fetch)
{
	return NULL;
}

void debuginfo_close(struct debuginfo *debuginfo)
{
}

void debuginfo_source(struct debuginfo *debuginfo, u64 addr, struct source *source)
{
}

u8 debuginfo_result(struct debuginfo *debuginfo, u64 addr)
{
	return RESULT_UNKNOWN;
}

void debuginfo_find_function(struct debuginfo *debuginfo, const char *name, struct copies *copies)
{
}

int debuginfo_find_line(struct debuginfo *debuginfo, const char *file, int line,
			struct copies *copies)
{
	return -1;
}
#endif
