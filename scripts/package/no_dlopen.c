// SPDX-License-Identifier: GPL-2.0
/*
 * For the static reader. libdw would load libdebuginfod, and with it the C library of the machine
 * that it runs on, which crashes a static program unless it is the one that it was linked with.
 */
#include <dlfcn.h>
#include <stddef.h>

void *dlopen(const char *file, int mode)
{
	return NULL;
}
