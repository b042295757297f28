// SPDX-License-Identifier: GPL-2.0
/* kallsyms, and the sites that it gives. */
#include <stdio.h>

#include "fake.h"
#include "sites/resolve.h"
#include "test.h"

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
			       "ffffffff81000000 T _stext\n"
			       "ffffffff81000000 T startup_64\n"
			       "ffffffff81000100 T SyS_epoll_wait\n"
			       "ffffffff81000100 T sys_epoll_wait\n"
			       "ffffffff810001f0 t __pfx_work\n"
			       "ffffffff81000200 t work\n"
			       "ffffffff81000300 t work.isra.0\n"
			       "ffffffff81000400 t work.part.0.constprop.1\n"
			       "ffffffff81000500 t work.llvm.123\n"
			       "ffffffff81000600 t work.cold\n"
			       "ffffffff81000680 t work.isra.0.cold.7\n"
			       "ffffffff81000700 t worker\n"
			       "ffffffff81000800 T _etext\n"
			       "ffffffff81200000 D jiffies\n"
			       "ffffffff82000000 t work_init\n"
			       "ffffffff82000100 T _einittext\n"
			       "ffffffffc0100040 t last\t[nf_nat]\n"
			       "ffffffffc0100000 t work\t[nf_nat]\n"
			       "ffffffffc0400000 d table\t[nf_nat]\n"
			       "ffffffffc0000000 t bpf_prog_1\t[bpf]";

static void load(struct symtab *symtab, const char *text)
{
	put_file("kallsyms", text, strlen(text));
	CHECK(symtab_load(symtab, "kallsyms"));
}

static const char *name_at(const struct symtab *symtab, u64 addr)
{
	const struct symbol *symbol = symtab_find(symtab, addr);

	return symbol ? symbol_name(symtab, symbol) : "none";
}

TEST(an_address_never_gets_a_neighbours_name)
{
	static const struct {
		u64 addr;
		const char *name;
	} cases[] = {
		{ 0x10, "none" },
		{ 0xffffffff81000000, "startup_64" },
		{ 0xffffffff81000101, "sys_epoll_wait" },
		{ 0xffffffff810007ff, "worker" },
		{ 0xffffffff81000800, "none" },
		{ 0xffffffff82000000, "none" }, /* freed after boot */
		{ 0xffffffffc0000fff, "bpf_prog_1" },
		{ 0xffffffffc0001000, "none" },
		{ 0xffffffffc010003f, "work" },
		{ 0xffffffffc0101010, "last" },
		{ 0xffffffffc0102000, "none" }, /* a trampoline, say */
		{ 0xffffffffc0400000, "none" },
		{ ~0ULL, "none" },
	};
	struct symtab symtab = { { 0 } };

	load(&symtab, kallsyms);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_TEXT(name_at(&symtab, cases[i].addr), cases[i].name);
}

TEST(an_alias_for_the_startup_code_doesnt_hide_a_thunk)
{
	struct symtab symtab = { { 0 } };

	load(&symtab, "ffffffff81000000 T __pi___x86_indirect_thunk_rax\n"
		      "ffffffff81000000 T __x86_indirect_thunk_rax\n"
		      "ffffffff81000100 T _etext\n");
	CHECK_TEXT(name_at(&symtab, 0xffffffff81000006), "__x86_indirect_thunk_rax");
}

TEST(a_freed_init_function_names_no_later_modules_code)
{
	struct symtab symtab = { 0 };

	load(&symtab, "ffffffffc0200000 T exported\t[newer]\n"
		      "ffffffffc0200100 t work\t[newer]\n"
		      "ffffffffc0100000 t other\t[older]\n"
		      "ffffffffc0300000 T newer_init\t[newer]\n"
		      "ffffffffc0200000 T older_init\t[older]\n"
		      "ffffffffc0200120 T older_setup\t[older]\n");
	CHECK_TEXT(name_at(&symtab, 0xffffffffc0200000), "exported");
	CHECK_TEXT(name_at(&symtab, 0xffffffffc0200130), "work");
	CHECK_TEXT(name_at(&symtab, 0xffffffffc0300000), "none");
	symtab_free(&symtab);
}

TEST(a_bpf_program_is_named_where_kallsyms_gives_it_no_module)
{
	struct symtab symtab = { { 0 } };

	load(&symtab, "ffffffff81000000 T bpf_prog_put\n"
		      "ffffffff81000100 T _etext\n"
		      "ffffffffc0000dda t bpf_prog_6eeb_filter\n");
	CHECK_TEXT(name_at(&symtab, 0xffffffffc0000e16), "bpf_prog_6eeb_filter");
	CHECK_TEXT(symbol_module(&symtab, symtab_find(&symtab, 0xffffffff81000000)), CORE_IMAGE);
}

TEST(a_new_symbol_replaces_those_that_it_overlaps)
{
	struct symtab symtab = { { 0 } };

	for (int i = 0; i < 4; i++)
		symtab_insert(&symtab, FAKE_TEXT + 0x100ULL * (i ^ 1), 0x100, "old", "m");
	symtab_insert(&symtab, FAKE_TEXT + 0x180, 0x100, "new", "m");
	CHECK_TEXT(name_at(&symtab, FAKE_TEXT + 0xff), "old");
	CHECK_TEXT(name_at(&symtab, FAKE_TEXT + 0x100), "none");
	CHECK_TEXT(name_at(&symtab, FAKE_TEXT + 0x27f), "new");
	CHECK_TEXT(name_at(&symtab, FAKE_TEXT + 0x280), "none");
	CHECK_TEXT(name_at(&symtab, FAKE_TEXT + 0x300), "old");
}

static const char *symbols = kallsyms;

static void list(const char *words)
{
	struct pipeline pipeline;

	fake_pipeline(&pipeline, words);
	kernel_add_image(&pipeline.kernel, "nf_nat", 0);
	load(&pipeline.kernel.symtab, symbols);
	sites_resolve(&pipeline.trace, &pipeline.kernel, &pipeline.options->query);
	for (size_t i = 0; i < pipeline.trace.sites.len; i++) {
		const struct site *site = &pipeline.trace.sites.at[i];

		printf("%s %s%s; ", locations_get(&pipeline.locs, site->addr)->label,
		       site_at_name(site->at), site->is_optional ? "?" : "");
	}
}

TEST(a_spec_means_these_sites)
{
	static const char *const cases[][2] = {
		{ "--func work",
		  "work+0x0 entry; work.isra.0+0x0 entry; work.part.0.constprop.1+0x0 entry; "
		  "work.llvm.123+0x0 entry; work+0x0 entry; " },
		{ "--func work.isra.0 --return", "work.isra.0+0x0 return; " },
		{ "--func nf-nat:work", "work+0x0 entry; " },
		{ "--func vmlinux:work+0x10", "work+0x10 offset; " },
		{ "--func work.cold+0", "work.cold+0x0 offset; " },
		{ "--func *_epoll_* --func *ker --func worker",
		  "sys_epoll_wait+0x0 entry?; worker+0x0 entry; " },
		{ "--func *isra*", "work.isra.0+0x0 entry?; " },
		{ "--func SyS_epoll_wait", "SyS_epoll_wait+0x0 entry; " },
		{ "--func 0xffffffff81000705 --func worker+5", "worker+0x5 offset; " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EQUAL(run_apart(list, cases[i][0]), 0);
		CHECK_TEXT(printed(), cases[i][1]);
	}
}

TEST(a_spec_without_a_site_says_why)
{
	static const char *const cases[][2] = {
		{ "--func do_epoll_wait", "\n  similar names: sys_epoll_wait\n" },
		{ "--func Worker", "similar names: worker" },
		{ "--func work.cold", "no function's entry" },
		{ "--func __pfx_*", "no function matches" },
		{ "--func work_init", "no function 'work_init'" },
		{ "--func jiffies", "no function 'jiffies'" },
		{ "--func worker+0x100", "past the end of worker" },
		{ "--func work+1", "ambiguous" },
		{ "--func 0xffffffff81200000", "in no function" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EQUAL(run_apart(list, cases[i][0]), 1);
		CHECK_HAS(printed(), cases[i][1]);
	}
}

TEST(the_limit_on_sites_is_exact)
{
	struct buf text = { 0 };

	for (u64 i = 0; i <= LBRCAP_MAX_SITES; i++)
		buf_printf(&text, "%llx t %s%llu\n", FAKE_TEXT + i * 16, i ? "f" : "g", i);
	buf_str(&text, "ffffffff82000000 T _etext\n");
	symbols = buf_string(&text);
	CHECK_EQUAL(run_apart(list, "--func f*"), 0);
	CHECK_EQUAL(run_apart(list, "--func *"), 1);
	CHECK_HAS(printed(), "that is 1025 sites");
}

TEST(hidden_addresses_name_nothing)
{
	symbols = "0000000000000000 T _stext\n0000000000000000 T work\n0000000000000000 T _etext\n";
	CHECK_EQUAL(run_apart(list, "--func work"), 1);
	CHECK_HAS(printed(), "hides its addresses");
	CHECK_EQUAL(run_apart(list, "--func 0xffffffff81000200 --return"), 0);
	CHECK_TEXT(printed(), "0xffffffff81000200 return; ");
}
