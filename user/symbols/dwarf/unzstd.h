/* SPDX-License-Identifier: GPL-2.0 */
/* libdw unpacks gzip and xz by itself, but zstd only in some distributions. */
#ifndef LBRCAP_SYMBOLS_DWARF_UNZSTD_H
#define LBRCAP_SYMBOLS_DWARF_UNZSTD_H

/* Returns a temporary file with the content of @fd, and closes that; or else @fd itself. */
int unzstd(int fd);

#endif
