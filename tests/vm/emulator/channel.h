/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef I386_CHANNEL_H
#define I386_CHANNEL_H

/* Serves this cpuid instruction, if it names one of the channel's leaves. */
bool channel_call(CPUX86State *env, uintptr_t retaddr);

#endif
