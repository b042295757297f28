/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source (the module's socket, or a recording) fills in a struct trace and yields events.
 * Sinks consume them: the output formats, the summary, and the writer of a recording.
 */
#ifndef LBRCAP_MODEL_EVENT_H
#define LBRCAP_MODEL_EVENT_H

#include "model/hit.h"

#define UNKNOWN_CPU (~0U)

struct loss {
	u64 time_ns; /* 0 if it is unknown */
	u64 count;
	u32 cpu;
};

struct detach {
	u64 time_ns; /* 0 if it is unknown */
	u32 site;    /* its index */
	u32 reason;
	const char *text;
};

/* The next part of a stepped call's path. All its parts come before its hit. */
struct path_part {
	u32 path;
	const void *data;
	size_t size;
};

struct event {
	enum event_type {
		EVENT_HIT,
		EVENT_LOSS,
		EVENT_DETACH,
		EVENT_PATH,   /* only from a source: sinks find the path in its hit */
		EVENT_FORGET, /* what is known about addresses is void: modules have changed, say */
		EVENT_REPORT, /* the user wants to see the summary so far */
		EVENT_FLUSH,  /* the source may now wait for long */
	} type;
	union {
		struct hit *hit;
		const struct loss *loss;
		const struct detach *detach;
		const struct path_part *part;
	};
};

/* The event lasts until it returns. A sink that takes no more sets the trace's @is_full. */
typedef void event_fn(void *sink, const struct event *event);

/* Any of these may be NULL. */
struct sink_ops {
	void (*begin)(void *sink); /* once the trace is described */
	event_fn *event;
	void (*end)(void *sink); /* once it has its totals */
};

#endif
