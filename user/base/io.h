/* SPDX-License-Identifier: GPL-2.0 */
/* Whole files, writes that complete, and the clock. */
#ifndef LBRCAP_BASE_IO_H
#define LBRCAP_BASE_IO_H

#include <glob.h>

#include "base/util.h"

#define AUTO_GLOB __attribute__((cleanup(globfree))) glob_t

/* The whole file and a NUL, to be freed; or NULL with errno. @size may be NULL. */
char *read_file(const char *path, size_t *size);
bool file_has(const char *path, const char *text);
/* The number that a file such as a sysctl holds, or @fallback. */
long read_number(const char *path, long fallback);
/* What dmesg shows; or "", as without root. To be freed. */
char *read_kernel_log(void);
/* Returns false with errno. */
bool write_all(int fd, const void *data, size_t size);
/* Turns a closed pipe and a file size limit into errors of write(). */
void ignore_write_signals(void);
u64 clock_ns(int clock);

#endif
