/* SPDX-License-Identifier: GPL-2.0 */
/*
 * gcc may take the result out of a clone, such as "name.isra.0", if no caller uses it. The debug
 * information still gives the source's type, and the result register holds whatever was left there.
 */
#ifndef LBRCAP_SITES_CLONES_H
#define LBRCAP_SITES_CLONES_H

#include "symbols/debuginfo.h"

/*
 * Whether @symbol is a clone whose callers can be found, and all ignore its result.
 * @debuginfo, which may be NULL, tells which of them return nothing themselves.
 */
bool clone_lacks_result(struct kernel *kernel, struct debuginfo *debuginfo,
			const struct symbol *symbol);

#endif
