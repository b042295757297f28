// SPDX-License-Identifier: GPL-2.0
#include "model/trace.h"

bool trace_is_stepped(const struct trace *trace)
{
	vector_for_each(site, &trace->sites)
		if (site->trigger == LBRCAP_ROUTE_STEP)
			return true;
	return false;
}

const char *site_at_name(enum site_at at)
{
	static const char *const names[NR_SITE_ATS] = {
		"entry", "offset", "return", "inline", "tracepoint",
		"write", "access", "warn",   "oops",   "panic",
	};

	return names[at];
}

void trace_settle(struct trace *trace, u64 received)
{
	u64 shown = 0;

	vector_for_each(site, &trace->sites) {
		site->totals.delivered = site->shown;
		shown += site->shown;
	}
	trace->totals.lost += trace->totals.delivered - received;
	trace->totals.filtered += received - shown;
	trace->totals.delivered = shown;
}

void site_free(struct site *site)
{
	vector_for_each(param, &site->params) {
		free(param->name);
		free(param->type);
	}
	free(site->params.at);
	free(site->condition.ops.at);
	buf_free(&site->condition.text);
	free(site->probe);
}

void trace_free(struct trace *trace)
{
	vector_for_each(site, &trace->sites)
		site_free(site);
	free(trace->sites.at);
	free(trace->host_ids.at);
}
