/* SPDX-License-Identifier: GPL-2.0 */
/* CRC-32C, the checksum of iSCSI and ext4. */
#ifndef LBRCAP_BASE_CRC32C_H
#define LBRCAP_BASE_CRC32C_H

#include "base/util.h"

u32 crc32c(const void *data, size_t size);

#endif
