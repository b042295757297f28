// SPDX-License-Identifier: GPL-2.0
#include "cmd/check/check.h"
#include "cmd/modes.h"
#include "cmd/pipeline.h"

static enum status conclude(struct check *check, bool tested)
{
	enum status status = check->failed.len ? STATUS_FAILED :
			     tested	       ? STATUS_OK :
						 STATUS_UNKNOWN;
	char *text;

	if (status == STATUS_FAILED)
		text = xprintf("lbrcap doesn't work here: see %s", buf_string(&check->failed));
	else
		text = xstrdup(tested ? "lbrcap works here" :
					"nothing has failed, but only the self-test can tell");
	print_verdict(check, status, text);
	free(text);
	return status;
}

static void check_free(struct check *check)
{
	for (size_t i = 0; i < check->trials.len; i++) {
		free(check->trials.at[i].refusal);
		free(check->trials.at[i].results.at);
	}
	free(check->trials.at);
	free(check->refused.refusal);
	buf_free(&check->fields);
	buf_free(&check->failed);
	link_close(&check->link);
}

int check_run(const struct options *options)
{
	struct check check = { options, .is_json = options->format == FORMAT_JSON };
	enum status status;

	open_output(&check.output, options);
	cpu_identify(&check.cpu);
	check_system(&check);
	check_module(&check);
	if (check.linked)
		run_trials(&check);
	check_lbr(&check);
	check_lbr_users(&check);
	print_trials(&check);
	status = conclude(&check, judge_trials(&check));

	check_free(&check);
	return output_close(&check.output) && status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
