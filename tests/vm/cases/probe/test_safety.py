# SPDX-License-Identifier: GPL-2.0
"""Functions with no ftrace hook: each is refused, or does no harm."""

import collections
import errno
import re
import struct

import capstone
import pytest

from events import RETPROBE, measure, probe
from expect import assert_nothing_attached, eventually, needs_lib, needs_ordinary_paths, refusal
from netlink import (A_DEPTH, A_RATE, A_REASON, A_ROUTE, A_SITE_STATES, FORBIDDEN, NO_BREAKPOINT,
                     OPTIONAL, REFUSED, RETURN, START, send, site, talk, u32)

OLD_AND_NEW = pytest.mark.kernels("5.10", "6.12")
AUTO, BREAKPOINT = 0, 3
BAD_NUMBER = "sh -c 'for i in 1 2 3; do echo x >/proc/self/oom_score_adj; done; true'"


@OLD_AND_NEW
@pytest.mark.parametrize("sites", [
    "'*fork*' --errno --comm nobody", "'native_*'", "'cpu_*'",
    "'*switch_to*' --func '*pool_p*' --func do_epoll_wait --return",
    "'native_*' --func 'pv_*' --func 'sched_clock*' --func 'preempt_schedule*' "
    "--func 'rcu_is_watchin[g]' --func 'read_ts[c]' --func '*rep_*' --return"],
    ids=lambda sites: re.sub(r"\W+", "_", sites)[:24])
def test_a_glob_skips_what_could_harm(guest, sites):
    with guest.trace(f"--func {sites} --branch any --rate 100 --depth 4") as trace:
        guest.run("stir && fixture walk --context nmi")
    assert trace.totals["skipped_sites"] > 0 and "isn't safe" in trace.reader.stderr


@OLD_AND_NEW
def test_a_named_site_is_refused_with_the_reason(guest):
    for options, reason in (("__switch_to --return --attach kprobe", "no ftrace hook"),
                            ("native_write_cr4", "system registers"),
                            ("start_secondary --attach kprobe", "no ftrace hook")):
        assert reason in refusal(guest, f"--func {options}")
    assert_nothing_attached(guest)


def test_a_return_that_the_trampoline_would_meet_again_is_refused(guest):
    if "PROVE_RCU" not in guest.kernel.config:
        pytest.skip("only a kernel that checks its use of RCU has these functions")
    for name in "rcu_read_lock_held", "rcu_read_lock_any_held", "rcu_lockdep_current_cpu_online":
        assert "would recurse" in refusal(guest, f"--func {name} --return")
    assert_nothing_attached(guest)


@OLD_AND_NEW
def test_perf_follows_the_same_rule(guest):
    entry = "ret_from_fork_asm" if "ret_from_fork_asm" in guest.kernel_symbols else "ret_from_fork"
    events = [probe(guest, name, RETPROBE) for name in (entry, "__switch_to", "kstrtoint")]
    *refused, allowed = measure(guest, events, BAD_NUMBER, options="")
    assert [event.errno for event in refused] == [errno.EINVAL] * 2
    assert allowed.count == 3


@pytest.mark.every_kernel
def test_ordinary_functions_of_lib_take_kprobes(guest):
    needs_lib(guest)
    trace = guest.capture(f"--func 'kstrto*' --errno --args -- {BAD_NUMBER}")
    hits = [hit for hit in trace.hits if hit["probe"] == "kstrtoint"]
    assert [(hit["errno"], hit["attach"]) for hit in hits] == [("EINVAL", "kprobe")] * 3


@pytest.mark.parametrize("options", ["", "--return", "--no-lbr"])
def test_a_helper_that_delicate_code_calls_too_takes_a_breakpoint(guest, options):
    """Which of the two that is depends on the kernel."""
    needs_lib(guest)
    delicate = [name for name in ("strlen", "strcmp") if "no ftrace hook" in guest.run(
        f"lbrcap-read --func {name} --attach kprobe -- true", check=False).stderr]
    assert delicate
    trace = guest.capture(f"--func {delicate[0]} {options} -- "
                          "ls -l /sys/module/fixture/ /proc/self/")
    assert {hit["attach"] for hit in trace.hits} == {"breakpoint"}


def test_what_a_new_cpu_calls_before_it_can_take_a_trap_gets_no_kprobe(guest):
    """It changes no register itself, and only a pointer leads to its caller, start_secondary."""
    if "cpu_init_secondary" not in guest.kernel_symbols:
        pytest.skip("this kernel has no cpu_init_secondary")
    for options in ("", "--return"):
        assert "no ftrace hook" in refusal(
            guest, f"--func cpu_init_secondary --attach kprobe {options}")


@pytest.mark.kernels("6.12")
def test_a_modules_last_function_is_refused_if_a_kprobe_would_crash(guest):
    """An odd number of zeros follows these two. The entry of late_init is ftrace's hook."""
    load = "insmod /modules/late.ko"
    reason = "would read past the end of its module"
    for spec in ("late_init+9", "late_init+9 --attach kprobe", "late_exit", "late_exit --return"):
        done = guest.run(f"lbrcap-read --func late:{spec} -- {load}", check=False)
        assert done.status == 1 and reason in done.stderr, done
        eventually(lambda: not guest.run("rmmod late", check=False).status)
    assert guest.capture(f"--func late:late_init --attach kprobe -- {load}").hits
    events = [probe(guest, int(guest.run("grep -w late_exit /proc/kallsyms").stdout[:16], 16))]
    assert [event.errno for event in measure(guest, events, "true", options="")] == [errno.EINVAL]


@pytest.mark.every_kernel
def test_a_cold_part_is_as_safe_as_its_function(guest, fixture):
    """It is the fixture's last function too, with an even number of zeros after it."""
    cold = [span.start for name, span in fixture.functions.items() if ".cold" in name]
    if not cold:
        pytest.skip("this compiler makes no cold parts")
    trace = guest.capture(f"--func {cold[0]:#x} --attach kprobe -- fixture split 16 --count 3")
    assert len(trace.hits) == 3


def test_a_trap_that_the_kernel_boosts_is_no_history(guest):
    """kstrtobool begins with a short instruction and a branch, so its kprobe stays a trap."""
    needs_lib(guest)
    trace = guest.capture("--func kstrtobool --return --attach kprobe --branch any -- "
                          "sh -c 'echo Y >/sys/module/printk/parameters/time'")
    hit, = trace.hits
    needs_ordinary_paths(guest)
    assert "cut" in hit["flags"]
    assert all(branch["from_sym"].startswith("kstrtobool") for branch in hit["branches"])


def without_hook(guest):
    """The text symbols of vmlinux that ftrace doesn't list, by address: their name and size."""
    hooked = collections.Counter(line.split()[0] for line in guest.get(
        "/sys/kernel/debug/tracing/available_filter_functions").decode().splitlines())
    symbols = re.findall(r"^(\w+) [tTwW] (\S+)$", guest.get("/proc/kallsyms").decode(), re.M)
    named = collections.Counter(name for _, name in symbols)
    aliases = collections.defaultdict(list)
    for address, name in symbols:
        if guest.kernel_symbols["_stext"] <= int(address, 16) <= guest.kernel_symbols["_etext"]:
            aliases[int(address, 16)].append(name)
    starts = sorted(aliases)
    # Of namesakes that don't all have a hook, all are offered.
    return {start: (aliases[start][0], end - start) for start, end in zip(starts, starts[1:])
            if not any(hooked[name] >= named[name] for name in aliases[start])}


def exits_of(text, start, thunks):
    """Up to four of them, which is enough to try breakpoints there."""
    code = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64).disasm_lite(text, start)
    return [at for at, size, name, operand in code
            if (name, size) == ("ret", 1) or ((name, size) == ("jmp", 5) and operand in thunks)][:4]


def offer(guest, sites, route, stir=True):
    """Attaches what it can, stirs the kernel up, and returns each site's reason: 0 if attached."""
    control = site(guest.kernel_symbols["do_exit"], OPTIONAL)  # so that the request succeeds
    request = send(START, *sites, control, u32(A_ROUTE, route), u32(A_RATE, 20), u32(A_DEPTH, 4))
    answer = talk(guest, request, *["run stir || touch failed"] * stir, timeout=900)[0]
    assert REFUSED not in answer.messages, answer.messages[REFUSED][A_REASON]
    guest.run("[ ! -e failed ]")
    return [reason for reason, in struct.iter_unpack("Bxxx", answer.messages[START][A_SITE_STATES])
            ][:-1]


@OLD_AND_NEW
@pytest.mark.slow
@pytest.mark.parametrize("flags", [0, RETURN], ids=["entry", "return"])
def test_every_symbol_without_a_hook(guest, flags):
    """By kprobes, hundreds at a time; then what those refuse by breakpoints, four at a time."""
    symbols = without_hook(guest)
    reasons = {}
    padding = [start for start in symbols if symbols[start][0].startswith("__pfx_")]
    code = sorted(symbols.keys() - padding)
    for starts, size in ((padding, 1000), (code, 400)):
        for at in range(0, len(starts), size):
            batch = starts[at:at + size]
            print("kprobes:", symbols[batch[0]][0], "to", symbols[batch[-1]][0], flush=True)
            reasons |= zip(batch, offer(guest, [site(start, flags | OPTIONAL) for start in batch],
                                        AUTO, stir=starts is code), strict=True)
    by_kprobe = sum(not reason for reason in reasons.values())

    # The thousands that serve tracepoints and BPF wouldn't run here, and keep their refusal.
    waiting = [start for start in code
               if reasons[start] == FORBIDDEN and not re.search("trace|bpf", symbols[start][0])]
    thunks = {hex(address) for name, address in guest.kernel_symbols.items()
              if name.endswith("return_thunk")}
    base, end = guest.kernel_symbols["_stext"], guest.kernel_symbols["_etext"]
    text = guest.run(f"fixture peek {base} {end - base - 64}", timeout=900).data if flags else b""
    exits = {start: exits_of(text[start - base:start - base + symbols[start][1]], start, thunks)
             for start in waiting}
    while waiting:
        batch = waiting[:40]
        sites = [site(start, flags | OPTIONAL, exits[start]) for start in batch]
        reasons |= zip(batch, offer(guest, sites, BREAKPOINT), strict=True)
        print("breakpoints:", *(symbols[start][0] for start in batch if not reasons[start]),
              flush=True)
        waiting = [start for start in batch if reasons[start] == NO_BREAKPOINT] + waiting[40:]

    attached = sum(not reason for reason in reasons.values())
    print(f"{len(symbols)} offered, {len(padding)} of them padding: {by_kprobe} took a kprobe, "
          f"{attached - by_kprobe} a breakpoint; refused for", collections.Counter(
              reason for reason in reasons.values() if reason))
    assert reasons.keys() == symbols.keys() and all(map(reasons.get, padding))
    assert by_kprobe > 1000 and attached > by_kprobe
