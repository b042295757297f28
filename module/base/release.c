// SPDX-License-Identifier: GPL-2.0
/*
 * With CONFIG_MODVERSIONS a kernel loads a module that was built for another release, if the
 * checksums of its imports match, and RHEL's weak-modules links modules into such kernels. No
 * checksum covers what lbrcap knows of the kernel's entry code, trampolines and features.
 */
#include <generated/utsrelease.h>
#include <linux/utsname.h>

#include "base/release.h"

int __init release_check(void)
{
	const char *running = init_uts_ns.name.release;

	if (!strcmp(running, UTS_RELEASE))
		return 0;
	/* lbrcap-read looks for the beginning of this line. */
	pr_err("built for kernel %s, and not for %s: build it again\n", UTS_RELEASE, running);
	return -ENOEXEC;
}
