// SPDX-License-Identifier: GPL-2.0
#include "cmd/check/check.h"
#include "cmd/modes.h"
#include "cmd/pipeline.h"

int check_run(const struct options *options)
{
	static struct check check;
	int snapshots = options->write ? snapshots_open(options->write) : -1;
	enum status status;
	bool ok;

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
	check_cost(&check);
	print_trials(&check);
	status = print_verdict(&check, judge_trials(&check));
	ok = snapshots < 0 || snapshots_write(&check, snapshots);
	return output_close(&check.output) && ok && status == STATUS_OK ? EXIT_SUCCESS :
									  EXIT_FAILURE;
}
