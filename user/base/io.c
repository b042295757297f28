// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/klog.h>
#include <time.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/io.h"

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct buf content = { 0 };
	ssize_t got;

	if (fd < 0)
		return NULL;
	while ((got = read(fd, buf_room(&content, BUFSIZ), BUFSIZ)) > 0)
		content.len += got;
	close(fd);
	if (got < 0) {
		buf_free(&content);
		return NULL;
	}
	if (size)
		*size = content.len;
	return buf_string(&content);
}

bool file_has(const char *path, const char *text)
{
	AUTO_FREE char *content = read_file(path, NULL);

	return content && strstr(content, text);
}

long read_number(const char *path, long fallback)
{
	AUTO_FREE char *text = read_file(path, NULL);
	char *end = NULL;
	long number = text ? strtol(text, &end, 10) : 0;

	return end == text ? fallback : number;
}

char *read_kernel_log(void)
{
	enum {
		READ_ALL = 3,
		SIZE = 10
	}; /* no header names them */
	int size = MAX(klogctl(SIZE, NULL, 0), 0);
	char *log = xzalloc(size + 1);

	klogctl(READ_ALL, log, size);
	return log;
}

bool write_all(int fd, const void *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done >= 0) {
			data = (const char *)data + done;
			size -= done;
		} else if (errno == EAGAIN) {
			usleep(1000); /* someone who shares the file has made it non-blocking */
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}

void ignore_write_signals(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

u64 clock_ns(int clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
