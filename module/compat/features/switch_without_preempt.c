// SPDX-License-Identifier: GPL-2.0
/* 4.4 put a new first argument before the two tasks of the tracepoint sched_switch. */
#include <trace/events/sched.h>

typeof(trace_sched_switch(NULL, NULL)) *test;
