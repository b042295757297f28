/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps data out of the wrong files, and a refused run from leaving any behind. */
#ifndef LBRCAP_BASE_FILES_H
#define LBRCAP_BASE_FILES_H

#include "base/util.h"

/* Call it first: it keeps new files from getting the number of a closed stdin, out or err. */
void files_hold_standard(void);
/* Returns STDOUT_FILENO. Ends the program if that was closed. */
int files_stdout(void);

/* As open() for writing, with O_CREAT. A file that is new is removed at exit, unless it is kept. */
int files_create(const char *path, int flags);
void files_keep_new(void);
/* Safe in a signal handler. */
void files_remove_new(void);

#endif
