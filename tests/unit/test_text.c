// SPDX-License-Identifier: GPL-2.0
/* Numbers and strings, as they are printed. */
#include <stdio.h>

#include "arch/x86/cpuid.h"
#include "base/crc32c.h"
#include "base/json.h"
#include "recording/format.h"
#include "test.h"

TEST(numbers_print_as_printf_has_them)
{
	struct buf ours = { 0 };

	for (int i = 0; i < 10000; i++, ours.len = 0) {
		u64 value = i < 2 ? (u64)i << 63 : random_u64() >> random_below(64);
		char theirs[80];

		snprintf(theirs, sizeof(theirs), "%llu%lld0x%llx", value, (s64)-value, value);
		buf_unsigned(&ours, value);
		buf_printf(&ours, "%lld", (s64)-value);
		buf_hex(&ours, value);
		CHECK_TEXT(buf_string(&ours), theirs);
	}
}

TEST(any_bytes_become_plain_text)
{
	static const char *const cases[][3] = {
		{ "a\"b\\", "\"a\\\"b\\\\\"", "a\"b\\" },
		{ "\033[2J\n\x7f", "\"\\u001b[2J\\u000a\\u007f\"", "\\x1b[2J\\x0a\\x7f" },
		{ "\xc3\xa9\xf0\x9f\x98\x80", "\"\xc3\xa9\xf0\x9f\x98\x80\"",
		  "\xc3\xa9\xf0\x9f\x98\x80" },
		{ "\xc2\x9b", "\"\\u009b\"", "\\xc2\\x9b" },	       /* CSI */
		{ "\xe2\x80\xa8", "\"\\u2028\"", "\\xe2\\x80\\xa8" },  /* line separator */
		{ "x\xe2\x82", "\"x\\ufffd\\ufffd\"", "x\\xe2\\x82" }, /* cut short */
		{ "\xc0\xa2", "\"\\ufffd\\ufffd\"", "\\xc0\\xa2" },    /* an overlong quote */
		{ "\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\"",
		  "\\xed\\xa0\\x80" }, /* a surrogate */
	};
	struct buf buf = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++, buf.len = 0) {
		json_string(&buf, NULL, cases[i][0]);
		CHECK_TEXT(buf_string(&buf), cases[i][1]);
		buf.len = 0;
		buf_plain(&buf, cases[i][0]);
		CHECK_TEXT(buf_string(&buf), cases[i][2]);
	}
}

TEST(the_checksum_is_crc32c)
{
	CHECK_EQUAL(crc32c("123456789", 9), 0xe3069283);
	CHECK_EQUAL(crc32c("", 0), 0);
}

TEST(each_cause_of_no_lbr_is_named)
{
	static const struct {
		struct cpu cpu;
		const char *words;
	} cases[] = {
		{ { .is_amd = true, .family = 0x17, .model = 0x31 }, "AMD Zen 2" },
		{ { .is_amd = true, .family = 0x19, .model = 0x01, .hypervisor = "KVM" },
		  "AMD Zen 3" },
		{ { .is_amd = true, .family = 0x19, .model = 0x50 }, "AMD Zen 3" },
		{ { .is_amd = true, .family = 0x19, .model = 0x11, .hypervisor = "KVM" },
		  "virtual machine (KVM)" },
		{ { .is_amd = true, .family = 0x19, .model = 0x11, .has_amd_lbr = true },
		  "too old" },
		{ { .is_intel = true, .has_arch_lbr = true, .has_pmu = true }, "Linux 5.10" },
		{ { .is_intel = true, .has_pmu = true }, "probably too old" },
		{ { .is_intel = true }, "no PMU driver" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_HAS(cpu_explain_no_lbr(&cases[i].cpu), cases[i].words);
}
