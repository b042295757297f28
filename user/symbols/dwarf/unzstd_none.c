// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/unzstd.h"

int unzstd(int fd)
{
	return fd;
}
