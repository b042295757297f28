// SPDX-License-Identifier: GPL-2.0
#include <netlink/genl/genl.h>

#include "cmd/command_line.h"
#include "fake.h"
#include "model/names.h"

#define MAX_WORDS 64

struct options *fake_options(const char *words)
{
	struct line {
		struct options options;
		char *text, *argv[MAX_WORDS];
	} *line = xzalloc(sizeof(*line));
	char *rest = line->text = xprintf("lbrcap-read %s", words);
	int argc = 0;

	while (rest && *rest && argc < MAX_WORDS - 1)
		line->argv[argc++] = strsep(&rest, " ");
	options_parse(&line->options, argc, line->argv);
	return &line->options;
}

void fake_pipeline_with(struct pipeline *pipeline, const struct options *options)
{
	pipeline_init(pipeline, options);
	pipeline->kernel.release = xstrdup("1.2.3-fake");
	kernel_add_image(&pipeline->kernel, CORE_IMAGE, FAKE_TEXT);
	pipeline->trace.lbr = (struct lbrcap_lbr){ LBRCAP_LBR_INTEL, 5, 32,
						   LBRCAP_CAP_MISPREDICT | LBRCAP_CAP_CYCLES };
	pipeline->trace.branch_filter = options->session.branch_filter;
}

void fake_begin(struct pipeline *pipeline)
{
	pipeline_open(pipeline);
	pipeline_begin(pipeline);
	pipeline_flush(pipeline);
}

void fake_pipeline(struct pipeline *pipeline, const char *words)
{
	fake_pipeline_with(pipeline, fake_options(words));
}

struct site *fake_site(struct pipeline *pipeline, u64 addr, const char *probe, enum site_at at)
{
	struct site *site = vector_add(&pipeline->trace.sites);

	*site = (struct site){ addr, xstrdup(probe), at, .trigger = LBRCAP_ROUTE_KPROBE };
	return site;
}

void fake_record(struct buf *buf, struct lbrcap_hit head, const struct lbrcap_branch *branches)
{
	size_t words = head.nr_args + head.nr_stack;

	head.header_size = sizeof(head);
	head.size = sizeof(head) + head.nr_branches * sizeof(*branches) + words * sizeof(u64);
	buf_add(buf, &head, sizeof(head));
	for (size_t i = 0; i < head.nr_branches; i++)
		buf_add(buf, &branches[i], sizeof(*branches));
	for (u64 word = FAKE_TEXT; words--; word += 0x111)
		buf_add(buf, &word, sizeof(word));
}

bool fake_hits(struct pipeline *pipeline, const void *records, size_t size)
{
	return protocol_hits(records, size, &pipeline->trace, pipeline_event, pipeline);
}

bool fake_end(struct pipeline *pipeline, u64 hits)
{
	bool is_whole;

	pipeline->trace.totals = (struct lbrcap_totals){ .hits = hits + pipeline->lost,
							 .delivered = hits,
							 .lost = pipeline->lost };
	is_whole = pipeline_end(pipeline);
	pipeline_free(pipeline);
	return is_whole;
}

void fake_message(struct buf *buf, enum lbrcap_cmd cmd, enum lbrcap_attr type, const void *data,
		  size_t size)
{
	struct nl_msg *message = nlmsg_alloc_size(LBRCAP_MAX_MESSAGE);

	genlmsg_put(message, 0, 0, NLMSG_MIN_TYPE, 0, 0, cmd, LBRCAP_GENL_VERSION);
	nla_put(message, type, (int)size, data);
	buf_add(buf, nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len);
	nlmsg_free(message);
}
