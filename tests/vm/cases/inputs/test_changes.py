# SPDX-License-Identifier: GPL-2.0
"""A machine that changes during a trace, or between two."""

import re
import signal
import time

import pytest

from events import ANY, KERNEL, measure, probe
from expect import epoll_function, refusal, turn_ftrace_off

PATCH = "insmod /modules/livepatch_fixture.ko"


def test_bpf_programs_have_their_names_as_they_come_and_go(guest):
    guest.run("cp /usr/bin/socket_filter second; sysctl net.core.bpf_jit_enable=1 "
              "net.core.bpf_jit_kallsyms=1", check=False)
    first = guest.start("exec socket_filter first")
    time.sleep(1)
    if "_first" not in guest.run("sleep 1; grep bpf_prog /proc/kallsyms", check=False).stdout:
        pytest.skip("this kernel doesn't name BPF programs")
    reader = guest.start("exec lbrcap-read --func sk_filter_trim_cap --return --comm second "
                         "--count 3 --verbose")
    reader.wait_for("tracing")
    first.signal(signal.SIGKILL)
    guest.run("while grep -q bpf_prog.*_first /proc/kallsyms; do sleep 0.1; done; sleep 1")
    guest.start("exec ./second second")
    assert set(re.findall(r"bpf_prog_[0-9a-f]{16}_(\w+)", reader.wait().stdout)) == {"second"}


@pytest.mark.every_kernel
def test_auto_does_without_ftrace_once_that_is_off(guest):
    if guest.kernel.version < (4, 18) and "FRAME_POINTER" not in guest.kernel.config:
        pytest.skip("with no frame pointers, this kernel leaves an entry no route but ftrace")
    guest.capture("--func fixture_target -- true")
    turn_ftrace_off(guest)
    hits = guest.capture("--func fixture_target --func fixture_inner -- "
                         "sh -c 'fixture walk; fixture outer'").hits
    # An older kernel shows a breakpoint to be safe only under a kprobe, which needs ftrace.
    routes = {"breakpoint"} if guest.kernel.version >= (5, 8) else {"breakpoint", "kprobe"}
    assert len(hits) == 2 and all(hit["attach"] in routes and hit["branches"] for hit in hits)
    assert not re.search("--attach (auto|kprobe|ftrace)",
                         refusal(guest, "--func fixture_target --attach kprobe"))
    event = probe(guest, "fixture_target", branch=ANY | KERNEL)
    assert measure(guest, [event], "fixture walk --cpu 0")[0].count == 1


@pytest.mark.parametrize("option", ["--pid", "--tid"])
def test_the_reader_ends_with_the_last_task_that_it_names(guest, option):
    """The shell is replaced by a sleep, which leaves both as zombies."""
    wait = "until [ -e {} ]; do sleep 0.1; done; exec fixture walk"
    parent = guest.start("".join(f"sh -c '{wait.format(name)}' & echo $! >&2; " for name in "ab")
                         + "echo ready >&2; exec sleep 600")
    parent.wait_for("ready")
    reader = guest.start(f"exec lbrcap-read --func fixture_target {option} "
                         + ",".join(parent.stderr.split()[:2]))
    reader.wait_for("tracing")
    guest.run("touch a; sleep 1.5; touch b")
    assert f"all that {option} names has exited" in reader.wait().stderr
    assert "2 hits: 2 delivered" in reader.stderr


@pytest.mark.kernels("6.12")
@pytest.mark.boot(args="retbleed=stuff spectre_v2=retpoline")
def test_call_depth_tracking_changes_no_answer(guest):
    assert "Stuffing" in guest.get("/sys/devices/system/cpu/vulnerabilities/retbleed").decode()
    function = epoll_function(guest, "ctl")
    live = guest.run(f"lbrcap-read --func {function} --return --summary --write recording "
                     "-- epoll ctl 5").stdout
    assert re.search(rf"EPERM, path 1 .*\n +call .* -> {function}\+0x0 ", live)
    assert "__pfx_" not in live and live.count("DECIDES") >= 3
    assert guest.run("lbrcap-read --read recording --summary").stdout == live
    failure, = guest.capture("--why --syscall rmdir -- rmdir /etc").failures
    assert failure["origin"]["sym"].startswith("simple_empty+")


@pytest.mark.every_kernel
@pytest.mark.parametrize("inner", ["--return", ""], ids=["return", "entry"])
def test_a_stack_goes_on_through_a_return_probe(guest, inner):
    def stack():
        hit, = guest.capture(f"--func fixture_inner {inner} --attach kprobe --stack --no-lbr "
                             "-- fixture outer").hits
        return hit["stack"]

    alone = stack()
    with guest.trace("--func fixture_outer --func fixture_call --return --attach kprobe --no-lbr"):
        assert stack() == alone and len(alone) > 4


@pytest.mark.every_kernel
@pytest.mark.parametrize("options", ["", "--attach kprobe", "--return --attach kprobe"])
def test_a_trace_never_blocks_a_live_patch(guest, options):
    reader = guest.start(f"exec lbrcap-read --func fixture_target {options}")
    reader.wait_for("tracing")
    guest.run(f"{PATCH} function=fixture_target")
    guest.run("fixture walk")
    reader.signal(signal.SIGINT)
    said = reader.wait(check=False).stderr
    assert "1 hit: 1 delivered" in said or "a live patch was loaded" in said


@pytest.mark.every_kernel
def test_a_kprobe_on_a_patched_function_fires_or_is_refused(guest):
    guest.run(f"{PATCH} function=fixture_target")
    said = guest.run("lbrcap-read --func fixture_target --attach kprobe -- fixture walk",
                     check=False).stderr
    assert "1 hit: 1 delivered" in said or "a live patch or another tracer holds" in said


def test_kgraft_rules_out_breakpoints_at_returns(guest):
    guest.put("/tmp/kgraft", "mount -t tmpfs none /sys/kernel; mkdir -p /sys/kernel/kgraft/patch\n"
              "touch /sys/kernel/kgraft/patch/refs\n"
              "lbrcap-read --func fixture_decide --return --attach breakpoint -- true")
    assert "live-patched" in guest.run("unshare -m sh kgraft", check=False).stderr


@pytest.mark.parametrize("route", ["ftrace", "breakpoint"])
def test_a_vendors_ban_on_kprobes_holds_for_every_route(guest, route):
    if guest.run(f"{PATCH} function=register_kprobe result=-1", check=False).status:
        pytest.skip("the ban can't be imitated: this kernel's register_kprobe has no ftrace hook")
    assert "locked down" in refusal(guest, f"--func fixture_target --attach {route}")
    assert "locked down" in guest.run("lbrcap-read --check", check=False).stdout


def test_a_rejected_key_is_named(guest):
    enforce = "/sys/module/module/parameters/sig_enforce"
    if "MODULE_SIG" not in guest.kernel.config:
        pytest.skip("this kernel checks no signatures")
    guest.spent = True
    guest.run(f"rmmod lbrcap; cd /lib && mkdir -p modules/$(uname -r) && "
              f"cp /modules/lbrcap.ko modules/*/ && depmod && echo 1 >{enforce}")
    for said in (refusal(guest, "--func vfs_read"),
                 guest.run("lbrcap-read --check", check=False).stdout):
        assert re.search("Key was rejected|key not available", said) and "sign it" in said
