/* SPDX-License-Identifier: GPL-2.0 */
/* How the failing paths that have no proved check differ from the successful ones. */
#ifndef LBRCAP_ANALYSIS_DECIDE_COMPARE_H
#define LBRCAP_ANALYSIS_DECIDE_COMPARE_H

#include "analysis/group.h"

/* For the groups of one site: sets each such path's difference, and each error's @versus. */
void compare_with_successes(struct group **groups, size_t nr_groups);

#endif
