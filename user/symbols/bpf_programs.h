/* SPDX-License-Identifier: GPL-2.0 */
/* Notices that BPF programs have come or gone, by their IDs. It loads none. */
#ifndef LBRCAP_SYMBOLS_BPF_PROGRAMS_H
#define LBRCAP_SYMBOLS_BPF_PROGRAMS_H

#include "base/util.h"

struct bpf_programs {
	u32 newest;
	u64 hash; /* of all */
};

/* Takes one system call, and finds only new ones. */
bool bpf_programs_have_grown(const struct bpf_programs *known);
/* Takes one for each, and brings @known up to date. */
bool bpf_programs_have_changed(struct bpf_programs *known);

#endif
