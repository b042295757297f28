// SPDX-License-Identifier: GPL-2.0
#include "base/files.h"
#include "base/io.h"
#include "cmd/command_line.h"
#include "cmd/modes.h"

int main(int argc, char **argv)
{
	static struct options options;

	files_hold_standard();
	options_parse(&options, argc, argv);
	if (options.mode == MODE_TRACE)
		return trace_run(&options);
	ignore_write_signals();
	if (options.mode == MODE_READ)
		return read_run(&options);
	return options.mode == MODE_CHECK ? check_run(&options) : list_run(&options);
}
