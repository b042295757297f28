/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_UACCESS_H
#define LBRCAP_COMPAT_UACCESS_H

#include <linux/uaccess.h>

#ifndef HAVE_COPY_FROM_KERNEL_NOFAULT
#define copy_from_kernel_nofault probe_kernel_read
#endif

#endif
