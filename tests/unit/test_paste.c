// SPDX-License-Identifier: GPL-2.0
/* SPECs as they are pasted from logs and from other tools. */
#include <stdio.h>

#include "base/say.h"
#include "fake.h"
#include "sites/resolve.h"
#include "test.h"

static const char kallsyms[] = "ffffffff81000000 T _stext\n"
			       "ffffffff81000100 t s_next\n"
			       "ffffffff81000180 t s_next\n"
			       "ffffffff81000200 T ep_poll\n"
			       "ffffffff81000400 T _etext\n"
			       "ffffffffc0100000 t ep_poll\t[nf_nat]\n"
			       "ffffffffc0100200 t s_next\t[nf_nat]\n"
			       "ffffffffc0100240 t last\t[nf_nat]\n";

static void list(const char *line)
{
	struct site_query query = { { 0 } };
	struct pipeline pipeline;
	struct image *module;
	const char *problem = spec_parse(vector_add(&query.specs), line);

	if (problem)
		die_usage("%s", problem);
	fake_pipeline(&pipeline, "--func x");
	module = kernel_add_image(&pipeline.kernel, "nf_nat", 0);
	module->build_id_size = 2;
	module->build_id[0] = 0xab;
	put_file("kallsyms", kallsyms, strlen(kallsyms));
	symtab_load(&pipeline.kernel.symtab, "kallsyms");
	sites_resolve(&pipeline.trace, &pipeline.kernel, &query);
	vector_for_each(site, &pipeline.trace.sites)
		printf("%llx %s;", site->addr & 0xffffffff, site->probe);
}

TEST(a_pasted_line_means_its_site)
{
	static const char core[] = "81000205 ep_poll+0x5;", module[] = "c0100005 ep_poll+0x5;";
	static const char *const cases[][2] = {
		{ "ep_poll+0x5/0x200 [nf_nat]", module },
		{ "ep_poll+0x5 [nf_nat]\r\n", module },
		{ "ep_poll+0x5/0x200 [nf_nat ab00]", module },
		{ "[   12.345678]  ? ep_poll+0x5/0x200\xc2\xa0[nf_nat]", module },
		{ "Dec 30 08:00:00 web1 kernel: RIP: 0010:ep_poll+0x5/0x200 [nf_nat]", module },
		{ "2026-12-30T08:00:00+0100 web1 kernel:  ep_poll+0x5/0x200 [nf_nat]", module },
		{ "\033[32m[  +0.000004] \033[0m ep_poll+0x5/0x200 [nf_nat]", module },
		{ "[<0>] ep_poll+0x5/0x200 [nf_nat]", module },
		{ "WARNING: CPU: 1 PID: 2 at net/nat.c:12 ep_poll+0x5/0x200 [nf_nat]()", module },
		{ "WARNING: net/nat.c:12 at ep_poll+0x5/0x200 [nf_nat], CPU#0: sh/7", module },
		{ "\tffffffffc0100005 ep_poll+0x5 (/lib/modules/5.10/nf-nat.ko.xz)", module },
		{ "`nf-nat:ep_poll+5`", module },
		{ "RIP: 0010:[<ffffffff81000205>]  [<ffffffff81000205>] ep_poll+0x5/0x200", core },
		{ "[<ffffffff9a600205>] ep_poll+0x5/0x200", core }, /* in another boot */
		{ "ffffffff81000205 ep_poll+0x5 ([kernel.kallsyms])", core },
		{ "ffffffff9a600205 ep_poll ([kernel.kallsyms])", core },
		{ " #3 [ffff88003d2a7e58] ep_poll at ffffffff81000205", core },
		{ "ffffffff81000205", core },
		{ "[<ffffffff81000205>]", core },
		{ "ffffffff81000180 t s_next", "81000180 s_next;" },
		{ "ffffffff9a600100 t s_next", "81000100 s_next;" },
		{ "0000000000000000 t s_next\t[nf_nat]", "c0100200 s_next;" },
		{ "s_next [nf_nat]", "c0100200 s_next;" },
		{ "  12.50%  sh  [kernel.vmlinux]  [k] ep_poll", "81000200 ep_poll;" },
		{ " last() ", "c0100240 last;" },
		{ "s_next+0x5/0x40", "c0100205 s_next+0x5;" },
		{ "last+0x5/0x30 [nf_nat]", "c0100245 last+0x5;" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run_apart(list, cases[i][0]);
		CHECK_TEXT(printed(), cases[i][1]);
	}
}

TEST(a_pasted_line_that_doesnt_fit_is_refused)
{
	static const char *const cases[][2] = {
		{ "ep_poll+0x5/0x1f0", "another build: ep_poll has 0x200 bytes" },
		{ "ep_poll+0x5/0x200 [nf_nat cd00]",
		  "another build: nf_nat has the build ID ab00" },
		{ "[<ffffffff81000215>] ep_poll+0x5/0x200", "another build" },
		{ "ffffffff81000210 T ep_poll", "another build" },
		{ "last+0x5 ([kernel.kallsyms])", "no function 'last' in vmlinux" },
		{ "ep_poll+0x5/0x200 [xfs]", "no module 'xfs'" },
		{ "s_next+0x5/0x80", "ambiguous" },
		{ "ep_poll+0x5/0x200\n s_next+0x5/0x80", "one --func for each" },
		{ "ep_poll s_next", "one --func for each" },
		{ "vmlinux:ep_poll [nf_nat]", "two modules" },
		{ "ep_poll+0x5/size", "size isn't a number" },
		{ "kernel BUG at fs/eventpoll.c:12!", "fs/eventpoll.c:12" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK(run_apart(list, cases[i][0]) != 0);
		CHECK_HAS(printed(), cases[i][1]);
	}
}
