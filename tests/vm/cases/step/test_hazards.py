# SPDX-License-Identifier: GPL-2.0
"""Whatever a stepped call meets, it does what it would have done, and the kernel stays well."""

import json
import re
import signal

import pytest

from expect import DOUBTFUL, assert_nothing_attached, eventually
from machine.trace import history

pytestmark = pytest.mark.every_kernel

TRACING = "/sys/kernel/debug/tracing"
CALLS = {"signal": "pause,setitimer", "faults": "getcwd,time", "migration": "sched_setaffinity",
         "exec": "clone,execve,wait4,exit_group", "debugger": "dup,tgkill,exit"}


def stepped(guest, options, command):
    """The trace, once the command has printed what it prints with no reader."""
    plain = guest.run(command).stdout
    trace = guest.capture(f"{options} -- sh -c '{command} >printed'", timeout=600)
    assert guest.get("/tmp/printed").decode() == plain
    assert trace.totals["command_status"] == 0 and trace.totals["steps"]
    return trace


@pytest.mark.parametrize("hazard", CALLS)
def test_a_workload_does_the_same(guest, hazard):
    trace = stepped(guest, f"--why --syscall {CALLS[hazard]} --comm hazards", f"hazards {hazard}")
    found = [(each["syscall"], each["errno"], "origin" in each) for each in trace.failures]
    assert found == {"signal": [("pause", "ERESTARTNOHAND", True)],
                     "faults": [("getcwd", "EFAULT", True), ("time", "EFAULT", True)],
                     "debugger": [("dup", "EBADF", True)]}.get(hazard, [])


def test_code_patching_pmis_and_hotplug(guest):
    stepped(guest, "--why --syscall perf_event_open,write --max-steps 60000 --comm stir", "stir")


def test_a_sleep_is_a_gap_and_leaves_the_stack_whole(guest):
    with guest.trace("--step --func fixture_sleep") as trace:
        sleeper = guest.start("exec fixture sleep 100000 -5")
        eventually(lambda: "fixture_ioctl" in guest.get(f"/proc/{sleeper.pid}/stack").decode())
        assert b"lbrcap" not in guest.get(f"/proc/{sleeper.pid}/stack")
        sleeper.signal(signal.SIGTERM)
        sleeper.wait(check=False)
    hit, = trace.hits
    assert (hit["errno"], hit["flags"]) == ("EIO", [])
    assert any(branch.get("skipped") and branch["from_sym"] == "schedule+0x0"
               for branch in hit["branches"])


def test_preemption(guest):
    """Four threads on two CPUs, each for many ticks."""
    choice = "/sys/kernel/debug/sched/preempt"
    mode = re.search(r"\((\w+)\)", guest.run(f"cat {choice}", check=False).stdout)
    if mode:
        guest.run(f"echo full >{choice}")
    trace = guest.capture("--step --func fixture_loop --depth 1 -- "
                          "fixture loop 1000 --context task --threads 4 --count 2")
    if mode:
        guest.run(f"echo {mode[1]} >{choice}")
    assert len(trace.hits) == 8 and len({hit["steps"] for hit in trace.hits}) == 1


def test_stepping_takes_no_int3(guest):
    """On RHEL 9, one that isn't a kprobe's is fatal after a kprobe's single step."""
    with guest.trace("--step --syscall epoll_wait --comm meter --rate 0 --depth 1"):
        cost = json.loads(guest.run("meter calls 5 100").stdout)
    assert cost["debug_traps"] > 20 and cost["int3_traps"] == 0


@pytest.mark.parametrize("kind", ["hook", "return", "jump", "trap"])
def test_a_kprobe_on_the_path(guest, fixture, kind):
    where = {"hook": "p:x fixture_target", "return": "r:x fixture_target"}.get(
        kind, f"p:x {fixture.landmark_spec}")
    optimization = "/proc/sys/debug/kprobes-optimization"
    guest.run(f"echo {int(kind != 'trap')} >{optimization}; cd {TRACING}; "
              f"echo '{where}' >kprobe_events; echo 1 >events/kprobes/x/enable; sleep 0.3")
    try:
        trace = guest.capture("--step --func fixture_marathon --tree -- "
                              "fixture marathon --count 2 --context task")
        profile = guest.get(f"{TRACING}/kprobe_profile").split()
    finally:
        guest.run(f"cd {TRACING}; echo 0 >events/kprobes/x/enable; echo >kprobe_events; "
                  f"echo 1 >{optimization}")
    assert profile == [b"x", b"12", b"0"]
    for hit in trace.hits:
        assert [call["function"] for call in hit["calls"] if call["depth"] == 1] == [
            "fixture_walk"] * 6
        assert any(branch.get("skipped") for branch in hit["branches"])
    assert len(trace.hits) == 2


def test_many_short_calls_with_interrupts_off(guest):
    """Each is within its own budget, and together they would be a hard lockup."""
    trace = guest.capture("--step --errno --func fixture_leaf -- fixture loop 1000000")
    assert trace.totals["hits"] + trace.totals["missed"] == 1000000
    assert 0 < trace.totals["stepping_ns"] < 1.2e9 and trace.totals["missed"]


@pytest.mark.parametrize("site", ["fixture_target", "fixture_target --attach breakpoint",
                                  "fixture_target --return --attach kprobe --branch any"])
def test_a_history_taken_on_the_path_is_flagged(guest, fixture, site):
    """Each step stops an Intel LBR."""
    with guest.trace(f"--func {site}") as other:
        hit, = guest.capture("--step --func fixture_walk -- fixture walk 7").hits
    taken, = other.hits
    assert hit["retval"] == 0
    assert set(taken["flags"]) & DOUBTFUL or set(history(taken)) <= set(fixture.path("walk", 7))


@pytest.mark.parametrize("work", ["sleep 100000", "loop 100000000 --context task"])
def test_a_killed_reader_and_rmmod(guest, work):
    reader = guest.start("exec lbrcap-read --step --func fixture_sleep --func fixture_loop "
                         "--max-steps 5000000 --rate 0")
    reader.wait_for("tracing")
    worker = guest.start(f"echo begun >&2; exec fixture {work} --cpu 1 --print")
    worker.wait_for("begun")
    guest.run("sleep 1")
    reader.signal(signal.SIGKILL)
    reader.wait(check=False)
    guest.run("rmmod lbrcap")
    assert_nothing_attached(guest)
    if "sleep" in work:
        assert worker.status is None
        worker.signal(signal.SIGTERM)
    assert worker.wait(check=False).status != 128 + signal.SIGTRAP
    assert "sleep" in work or worker.stdout == "0\n"
