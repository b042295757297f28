// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "arch/x86/cpuid.h"
#include "cmd/refusal.h"
#include "model/branch.h"

#define NEEDS_ROOT "run lbrcap-read as root: it needs CAP_SYS_ADMIN, outside any user namespace"
#define TRY_STEPPING \
	"to learn why a call fails, run 'lbrcap-read --why -- COMMAND'; for a function's whole path, add --step"
#define MISMATCH                                                                    \
	"this lbrcap-read (" LBRCAP_RELEASE ") and the loaded module don't match: " \
	"install both from one release, and reload the module"

static const struct {
	const char *text;
	const char *remedy;
} reasons[__LBRCAP_REASON_MAX] = {
	[LBRCAP_REASON_FAILED] = { "the kernel refused", "dmesg may say more" },
	[LBRCAP_REASON_MALFORMED] = { "the request is malformed", "check the options' values" },
	[LBRCAP_REASON_VERSION] = { "another version of the interface", MISMATCH },
	[LBRCAP_REASON_PERMISSION] = { "permission denied", NEEDS_ROOT },
	[LBRCAP_REASON_LOCKDOWN] = { "the kernel is locked down",
				     "boot with lockdown=integrity in place of confidentiality; before Linux 5.4, without Secure Boot" },
	[LBRCAP_REASON_STATE] = { "the session is in another state", MISMATCH },
	[LBRCAP_REASON_LIMIT] = { "a limit is reached",
				  "ask for fewer sites or a smaller --buffer or --maxactive, or end another reader" },
	[LBRCAP_REASON_NO_TASK] = { "no such task", "check --pid and --tid with 'ps -eL'" },
	[LBRCAP_REASON_UNKNOWN_LBR] = { "this LBR is unknown",
					"a later lbrcap may know it; --no-lbr captures all but the branches" },
	[LBRCAP_REASON_BAD_FILTER] = { "this CPU lacks that filter", "try --branch any" },
	[LBRCAP_REASON_FILTER_BUSY] = { "another filter is set", ONE_FILTER
					": give the same --branch and --user, or end the other user" },
	[LBRCAP_REASON_LBR_BUSY] = { "another perf event holds the LBR", ONE_FILTER
				     ": end that 'perf record -b' or Intel PT session, or match it with --branch and --user" },
	[LBRCAP_REASON_NOT_TEXT] = { "it is in no kernel function",
				     "take the address from this boot's /proc/kallsyms" },
	[LBRCAP_REASON_NOT_ENTRY] = { "it is no function's entry", "leave out --return" },
	[LBRCAP_REASON_MID_INSN] = { "it is inside an instruction",
				     "take the offset from a history, --insn or 'objdump -d'" },
	[LBRCAP_REASON_FORBIDDEN] = { "a probe there isn't safe",
				      "probe its caller, a function that it calls, or another instruction" },
	[LBRCAP_REASON_NO_ROUTE] = { "the route doesn't reach it",
				     "leave out any --attach, or probe its caller or a function that it calls" },
	[LBRCAP_REASON_NO_BREAKPOINT] = { "the four debug registers are taken",
					  "probe fewer sites, or use --attach auto or kprobe" },
	[LBRCAP_REASON_UNLOADED] = { "its module has gone", "load the module again" },
	[LBRCAP_REASON_OVERLOAD] = { "it took over a quarter of a CPU",
				     "probe a function that runs less often, or fewer tasks, as with --pid; --rate 0 turns this guard off" },
	[LBRCAP_REASON_LIVEPATCH] = { "a live patch may bypass it", "start lbrcap-read again" },
	[LBRCAP_REASON_DISARMED] = { "ftrace or kprobes were turned off",
				     "set kernel.ftrace_enabled and /sys/kernel/debug/kprobes/enabled to 1, and start again" },
	[LBRCAP_REASON_SHADOWED] = { "another probe covers its instruction",
				     "see /sys/kernel/debug/kprobes/list; --attach kprobe works beside that probe" },
	[LBRCAP_REASON_NO_TRACEPOINT] = { "it is no tracepoint of this kernel",
					  "--tracepoint '*' --list shows them" },
	[LBRCAP_REASON_INIT_OVER] = { "its module has run its init code",
				      "start lbrcap-read before the module loads" },
};

const char *reason_text(unsigned int reason)
{
	return reason < ARRAY_SIZE(reasons) && reasons[reason].text ? reasons[reason].text :
								      "the module refused";
}

static char *explain_no_lbr(void)
{
	struct cpu cpu = cpu_identify();
	AUTO_FREE char *cause = cpu_explain_no_lbr(&cpu);

	return xprintf("no LBR: %s\n  " TRY_STEPPING "\n  " TRY_NO_LBR, cause);
}

char *refusal_explain(const struct message *answer, int error)
{
	const char *text = message_string(answer, LBRCAP_A_TEXT);
	u32 reason = message_u32(answer, LBRCAP_A_REASON);

	/* The kernel's netlink code answers these itself, with no reason. */
	if (!reason && error == EPERM)
		reason = LBRCAP_REASON_PERMISSION;
	else if (!reason && (error == EOPNOTSUPP || error == EINVAL || error == EBADMSG))
		reason = LBRCAP_REASON_VERSION;
	else if (!reason)
		return xprintf("the module didn't answer: %s", strerror(error));

	if (reason == LBRCAP_REASON_NO_LBR)
		return explain_no_lbr();
	return xprintf("%s\n  %s", *text ? text : reason_text(reason),
		       reason < ARRAY_SIZE(reasons) ? reasons[reason].remedy : MISMATCH);
}

char *refusal_explain_watch(const struct message *answer, int error)
{
	u32 reason = message_u32(answer, LBRCAP_A_REASON);

	if (reason != LBRCAP_REASON_FORBIDDEN && reason != LBRCAP_REASON_NO_BREAKPOINT)
		return refusal_explain(answer, error);
	return xprintf("%s\n  %s", message_string(answer, LBRCAP_A_TEXT),
		       reason == LBRCAP_REASON_FORBIDDEN ?
			       "probe the functions that write it, with --func" :
			       "watch fewer places, and give other sites --attach kprobe");
}
