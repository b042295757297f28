/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_RECORD_H
#define LBRCAP_RECORD_H

#include "session.h"

/* The tap of a session's site: counts the hit, and puts a wanted one in this CPU's ring. */
void record_hit(struct tap *tap, struct hit *hit);

/* The most that a record of this session takes. */
u32 record_size(const struct session *session);

#endif
