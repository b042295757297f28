// SPDX-License-Identifier: GPL-2.0
#include "base/say.h"
#include "cmd/modes.h"
#include "cmd/pipeline.h"
#include "output/json.h"

#define MAX_EXIT_OFFSET 0xfffe

static void list_other(struct buf *buf, const struct site *site)
{
	if (site_is_watch(site))
		buf_printf(buf, "%#llx  %-6s  %s  %u byte%s\n", site->addr, site_at_name(site->at),
			   site->probe, site->watch_size, plural(site->watch_size));
	else
		buf_printf(buf, "%s\n", site->probe);
}

static void list_text(struct output *output)
{
	const struct trace *trace = output->trace;
	struct buf *buf = &output->buf;
	int width = 0;

	vector_for_each(site, &trace->sites)
		width = MAX(width, (int)strlen(site->probe));
	vector_for_each(site, &trace->sites) {
		const struct location *loc = locations_get(output->locs, site->addr);

		if (!site_is_code(site)) {
			list_other(buf, site);
			continue;
		}
		buf_printf(buf, "%#llx  %-6s  %-*s  %s", site->addr, site_at_name(site->at), width,
			   site->probe, loc->label);
		if (loc->module)
			buf_printf(buf, " [%s]", loc->module);
		buf_str(buf, location_line(loc) ? "  " : "");
		buf_srcline(buf, loc);
		buf_char(buf, '\n');
	}
}

static void list_json(struct output *output)
{
	vector_for_each(site, &output->trace->sites) {
		json_begin_line(&output->buf, "site");
		json_site(output, site);
		json_end_line(&output->buf);
	}
}

static u64 pack_exits(struct output *output, const struct site *site)
{
	struct lbrcap_site request =
		site_request(site, output->trace, output->locs->kernel, LBRCAP_ROUTE_BREAKPOINT);
	u64 packed = 0;

	for (size_t i = 0; i < request.nr_exits; i++) {
		if (request.exits[i] - site->addr > MAX_EXIT_OFFSET)
			die("%s returns from its cold part, which is too far off for a perf event\n"
			    "  use --attach kprobe or auto",
			    site->probe);
		packed |= (request.exits[i] - site->addr + 1) << 16 * i;
	}
	return packed;
}

static void add_event(struct output *output, const struct options *options, const struct site *site,
		      unsigned int error)
{
	struct buf *buf = &output->buf;

	buf_printf(buf, "%s" LBRCAP_GENL_NAME "/addr=%#llx", buf->len ? "," : "", site->addr);
	if (site->at == AT_RETURN)
		buf_str(buf, ",retprobe=1");
	if (error)
		buf_printf(buf, ",errno=%u", error);
	else if (options->filter.errors)
		buf_str(buf, ",errors=1");
	if (options->query.route)
		buf_printf(buf, ",route=%u", options->query.route);
	if (site->at == AT_RETURN && options->query.route == LBRCAP_ROUTE_BREAKPOINT)
		buf_printf(buf, ",exits=%#llx", pack_exits(output, site));
	buf_char(buf, '/');
}

/* One list for "perf -e", with an event for each site and error. */
static void list_events(struct output *output, const struct options *options)
{
	vector_for_each(site, &output->trace->sites)
		for (size_t j = 0; j < MAX(options->filter.errnos.len, 1); j++)
			add_event(output, options, site,
				  options->filter.errnos.len ? options->filter.errnos.at[j] : 0);
	buf_char(&output->buf, '\n');
}

int list_run(const struct options *options)
{
	static struct pipeline pipeline;

	pipeline_init(&pipeline, options);
	pipeline_open_kernel(&pipeline);
	sites_resolve(&pipeline.trace, &pipeline.kernel, &options->query);
	open_output(&pipeline.output, options);
	if (options->mode == MODE_PERF_EVENT)
		list_events(&pipeline.output, options);
	else if (options->format == FORMAT_JSON)
		list_json(&pipeline.output);
	else
		list_text(&pipeline.output);
	return output_close(&pipeline.output) ? EXIT_SUCCESS : EXIT_FAILURE;
}
