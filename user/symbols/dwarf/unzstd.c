// SPDX-License-Identifier: GPL-2.0
#include "base/io.h"
#include "symbols/dwarf/unzstd.h"
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

static bool unpack(ZSTD_DStream *stream, int from, int to)
{
	char packed[BUFSIZ], plain[8 * BUFSIZ];
	ssize_t got;

	for (off_t at = 0; (got = pread(from, packed, sizeof(packed), at)) > 0; at += got) {
		ZSTD_inBuffer in = { packed, got, 0 };
		ZSTD_outBuffer out = { plain, sizeof(plain), 0 };

		do {
			out.pos = 0;
			if (ZSTD_isError(ZSTD_decompressStream(stream, &out, &in)) ||
			    !write_all(to, plain, out.pos))
				return false;
		} while (in.pos < in.size || out.pos == out.size);
	}
	return got == 0;
}

int unzstd(int fd)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	FILE *temporary = tmpfile();

	if (temporary && stream && !ZSTD_isError(ZSTD_initDStream(stream)) &&
	    unpack(stream, fd, fileno(temporary)))
		dup3(fileno(temporary), fd, O_CLOEXEC);
	if (temporary)
		fclose(temporary);
	ZSTD_freeDStream(stream);
	return fd;
}
