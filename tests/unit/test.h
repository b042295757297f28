/* SPDX-License-Identifier: GPL-2.0 */
/* Each test runs in a process and a scratch folder of its own. */
#ifndef LBRCAP_TEST_H
#define LBRCAP_TEST_H

#include "base/buf.h"

void test_register(const char *name, void (*run)(void));
PRINTF(3) NORETURN void test_fail(const char *file, int line, const char *format, ...);
NORETURN void test_skip(const char *reason);

#define TEST(name)                                                     \
	static void test_##name(void);                                 \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		test_register(#name, test_##name);                     \
	}                                                              \
	static void test_##name(void)

#define CHECK(condition)	 ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_EQUAL(got, wanted) check_equal(__FILE__, __LINE__, got, wanted)
#define CHECK_TEXT(got, wanted)	 check_text(__FILE__, __LINE__, got, wanted, true)
#define CHECK_HAS(got, part)	 check_text(__FILE__, __LINE__, got, part, false)

void check_equal(const char *file, int line, u64 got, u64 wanted);
void check_text(const char *file, int line, const char *got, const char *wanted, bool whole);

/* The same sequence in each test. LBRCAP_SEED in the environment picks another. */
u64 random_u64(void);
u64 random_below(u64 limit);

/* What has gone to stdout and stderr since the last call. It lasts until the next. */
const char *printed(void);
/* Runs a function that may end the program, and returns the exit status. */
int run_apart(void (*function)(const char *), const char *argument);
void put_file(const char *path, const void *data, size_t size);
/* The path of a file of the project, from the scratch folder. It lasts until the next call. */
const char *project_file(const char *name);

#endif
