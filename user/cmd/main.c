// SPDX-License-Identifier: GPL-2.0
#include "base/files.h"
#include "base/io.h"
#include "cmd/modes.h"

int main(int argc, char **argv)
{
	static struct options options;
	int status;

	files_hold_standard();
	options_parse(&options, argc, argv);
	if (options.mode == MODE_TRACE) {
		status = live_run(&options);
	} else {
		ignore_write_signals();
		if (options.mode == MODE_READ)
			status = replay_run(&options);
		else if (options.mode == MODE_CHECK)
			status = check_run(&options);
		else
			status = list_run(&options);
	}
	options_free(&options);
	return status;
}
