// SPDX-License-Identifier: GPL-2.0
#include "cmd/check/check.h"
#include "cmd/modes.h"
#include "cmd/pipeline.h"

int check_run(const struct options *options)
{
	static struct check check;
	enum status status;

	check.options = options;
	check.is_json = options->format == FORMAT_JSON;
	open_output(&check.output, options);
	check.cpu = cpu_identify();
	check_system(&check);
	check_module(&check);
	if (check.is_connected)
		run_trials(&check);
	check_lbr(&check);
	check_lbr_users(&check);
	print_trials(&check);
	status = print_verdict(&check, judge_trials(&check));
	return output_close(&check.output) && status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
