/* SPDX-License-Identifier: GPL-2.0 */
/* Messages, memory and small files. */
#ifndef LBRCAP_BASE_UTIL_H
#define LBRCAP_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define EXIT_USAGE   2
#define NSEC_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b)	  ((a) < (b) ? (a) : (b))
#define MAX(a, b)	  ((a) > (b) ? (a) : (b))
#define COMPARE(a, b)	  (((a) > (b)) - ((a) < (b)))

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#define NORETURN      __attribute__((noreturn))

/* A message goes to stderr. Its further lines, the cause and the next step, begin with "\n  ". */
PRINTF(1) void say(const char *format, ...);
PRINTF(1) NORETURN void die(const char *format, ...);
PRINTF(1) NORETURN void die_usage(const char *format, ...);

/* These end the program when memory runs out. */
void *xzalloc(size_t size);
void *xrealloc(void *memory, size_t size);
char *xstrdup(const char *text); /* NULL stays NULL */
char *xstrndup(const char *text, size_t len);
PRINTF(1) char *xprintf(const char *format, ...);

/* A growing array, empty when zeroed. vector_add() returns a new, zeroed, last element. */
#define VECTOR(type)             \
	struct {                 \
		type *at;        \
		size_t len, cap; \
	}

#define vector_stride(v) sizeof(__typeof__(*(v)->at))
#define vector_add(v)                                                           \
	((v)->at = vector_grow((v)->at, (v)->len, &(v)->cap, vector_stride(v)), \
	 &(v)->at[(v)->len++])
/* The same for a hot loop, but the element is left for the caller to fill. */
#define vector_next(v)		((v)->len < (v)->cap ? &(v)->at[(v)->len++] : vector_add(v))
#define vector_sort(v, compare) sort((v)->at, (v)->len, vector_stride(v), compare)

void *vector_grow(void *at, size_t len, size_t *cap, size_t size);
void sort(void *at, size_t len, size_t size, int (*compare)(const void *, const void *));

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
const char *base_name(const char *path);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

/* The whole file and a NUL, to be freed; or NULL with errno. @size may be NULL. */
char *read_file(const char *path, size_t *size);
/* The number that a file such as a sysctl holds, or @fallback. */
long read_number(const char *path, long fallback);
/* Returns false with errno. */
bool write_all(int fd, const void *data, size_t size);
/* Turns a closed pipe and a file size limit into errors of write(). */
void ignore_write_signals(void);
u64 clock_ns(int clock);

#endif
