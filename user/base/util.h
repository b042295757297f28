/* SPDX-License-Identifier: GPL-2.0 */
/* Memory, growing arrays and strings. */
#ifndef LBRCAP_BASE_UTIL_H
#define LBRCAP_BASE_UTIL_H

#include <stdarg.h>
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

#define DIGITS	     "0123456789"
#define NSEC_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b)	  ((a) < (b) ? (a) : (b))
#define MAX(a, b)	  ((a) > (b) ? (a) : (b))
#define COMPARE(a, b)	  (((a) > (b)) - ((a) < (b)))

#define STRINGIFY(macro) QUOTE(macro)
#define QUOTE(text)	 #text

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NORETURN      __attribute__((noreturn))

/* These end the program when memory runs out. */
void *xzalloc(size_t size);
void *xrealloc(void *memory, size_t size);
void *xmemdup(const void *data, size_t size);
char *xstrdup(const char *text); /* NULL stays NULL */
char *xstrndup(const char *text, size_t len);
PRINTF(1) char *xprintf(const char *format, ...);
char *xvprintf(const char *format, va_list args);

/* Frees a local pointer, or the elements of a local VECTOR, at the end of its scope. */
#define AUTO_FREE __attribute__((cleanup(free_variable)))
void free_variable(void *variable);

/* A growing array, empty when zeroed. vector_add() returns a new, zeroed, last element. */
#define NAMED_VECTOR(name, type) \
	struct name {            \
		type *at;        \
		size_t len, cap; \
	}
#define VECTOR(type) NAMED_VECTOR(, type)

#define vector_stride(v) sizeof(__typeof__(*(v)->at))
#define vector_add(v)                                                           \
	((v)->at = vector_grow((v)->at, (v)->len, &(v)->cap, vector_stride(v)), \
	 &(v)->at[(v)->len++])
#define vector_last(v)		((v)->at[(v)->len - 1])
#define vector_sort(v, compare) sort((v)->at, (v)->len, vector_stride(v), compare)

/* Declares @it as a pointer to each element in turn. The vector must not grow meanwhile. */
#define vector_for_each(it, v) \
	for (__typeof__(*(v)->at) *(it) = (v)->at; (v)->len && (it) < (v)->at + (v)->len; (it)++)
/* For a vector of pointers: @it is each of them, and not its address. */
#define vector_for_each_pointer(it, v)                      \
	for (__typeof__ (*(v)->at)(it), *it##_at = (v)->at; \
	     (v)->len && it##_at < (v)->at + (v)->len && ((it) = *it##_at, true); it##_at++)
/* For elements that begin with a u64 and are sorted by_key(): how many have a key below @key. */
#define vector_count_below(v, key) count_below((v)->at, (v)->len, vector_stride(v), key)

int by_key(const void *a, const void *b);
size_t count_below(const void *at, size_t len, size_t size, u64 key);
void *vector_grow(void *at, size_t len, size_t *cap, size_t size);
void sort(void *at, size_t len, size_t size, int (*compare)(const void *, const void *));

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* Whether @path is @file, or ends in a slash and @file. @path may be NULL. */
bool path_ends_with(const char *path, const char *file);
/* Whether @text has at least one character, and only those of @set. */
bool consists_of(const char *text, const char *set);
/* All of @text as a decimal number, or a hexadecimal one after "0x". */
bool parse_number(const char *text, u64 *number);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
