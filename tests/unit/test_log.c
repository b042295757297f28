// SPDX-License-Identifier: GPL-2.0
/* Kernel logs, as people save and paste them. */
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/modes.h"
#include "fake.h"
#include "test.h"

static char *shown;

static int read_text(const char *text, size_t size)
{
	int fd, status;

	put_file("log", text, size);
	put_file("shown", "", 0);
	fd = open("log", O_RDONLY);
	printed();
	status = read_fd(fake_options("--read log --json --output shown"), fd);
	close(fd);
	shown = read_file("shown", NULL);
	return status;
}

static char *sample(const char *name)
{
	return read_file(project_file(xprintf("tests/recordings/%s", name)), NULL);
}

/* The sample, with each line as @change makes it. */
static void check_same(void (*change)(struct buf *log, const char *line))
{
	struct buf log = { 0 };
	char *rest = sample("crash.log");

	for (const char *line; (line = strsep(&rest, "\n"));)
		change(&log, line);
	CHECK_EQUAL(read_text(log.data, log.len), 0);
	CHECK_TEXT(shown, sample("crash.json"));
}

static void as_dmesg(struct buf *log, const char *line)
{
	buf_printf(log, "%s\n", line);
}

static void as_journal(struct buf *log, const char *line)
{
	buf_printf(log, "Dec 30 06:10:11 db-7 kernel: %s\n",
		   strstr(line, "] ") ? strstr(line, "] ") + 2 : "");
}

static void as_two_serial_ports(struct buf *log, const char *line)
{
	buf_printf(log, "%s\r\r\n[   9.1][ T12] eth0: link up\r\nlogin: %s\r", line, line);
}

static void in_colour(struct buf *log, const char *line)
{
	const char *ours = strstr(line, "lbrcap: ");

	buf_printf(log, "\033[32m[ 1.0] \033[0m\033[33mlbrcap\033[0m\033[1m: %s\033[0m\n",
		   ours ? ours + 8 : "");
}

static void as_utf16(struct buf *log, const char *line)
{
	buf_str(log, log->len ? "" : "\xff\xfe");
	for (const char *at = xprintf("%s\r\n", line); *at; at++)
		buf_add(log, (char[]){ *at, 0 }, 2);
}

static void wrapped_in_a_mail(struct buf *log, const char *line)
{
	for (size_t at = 0; at < strlen(line); at += 61)
		buf_printf(log, "> %.61s\n", line + at);
}

static void as_one_json_line(struct buf *log, const char *line)
{
	buf_printf(log, "{\"MESSAGE\":\"%s\"},", line);
}

TEST(a_log_reads_the_same_however_it_was_saved)
{
	void (*const changes[])(struct buf *,
				const char *) = { as_dmesg,	   as_journal, as_two_serial_ports,
						  in_colour,	   as_utf16,   wrapped_in_a_mail,
						  as_one_json_line };

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		check_same(changes[i]);
}

TEST(a_missing_line_ends_the_history_and_is_flagged)
{
	char *log = sample("crash.log");

	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): it breaks a line in the middle. */
	memcpy(strstr(log, "#02:") + 8, "\n[", 2);
	CHECK_EQUAL(read_text(log, strlen(log)), 0);
	CHECK_HAS(printed(), "lacks lines of 1 report");
	shown = strstr(shown, "\"flags\":[\"incomplete\"]");
	CHECK(shown);
	shown = strstr(strstr(strstr(shown, "\"from\":") + 1, "\"from\":") + 1, "}");
	CHECK(starts_with(shown, "}]}\n"));
}

TEST(no_cut_of_a_log_gives_an_address_that_the_whole_lacks)
{
	const char *log = sample("crash.log"), *whole = sample("crash.json");

	for (size_t size = 0; size < strlen(log); size += 7) {
		read_text(log, size);
		for (const char *at = shown; (at = strstr(at, "{\"from\":")); at++)
			CHECK_HAS(whole, xstrndup(at, strcspn(at, "}")));
	}
}

TEST(a_log_with_no_report_says_how_to_get_one)
{
	const char text[] = "[ 1.0] lbrcap: loading out-of-tree module taints kernel.\n";

	CHECK_EQUAL(read_text(text, strlen(text)), 1);
	CHECK_HAS(printed(), "crash=1");
}
