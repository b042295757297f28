/* SPDX-License-Identifier: GPL-2.0 */
/* The made-up kernel of samples.S. */
#ifndef LBRCAP_SAMPLES_H
#define LBRCAP_SAMPLES_H

#include "fake.h"

/* A pipeline on that kernel. */
void sample_pipeline(struct pipeline *pipeline, const char *words);
u64 sample_address(const char *label);
/* Reports a hit of the first site. @branches is "from>to from>to", in labels, oldest first. */
void sample_hit(struct pipeline *pipeline, const char *branches, s64 retval);
void needs_disassembler(void);

#endif
