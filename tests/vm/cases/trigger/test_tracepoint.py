# SPDX-License-Identifier: GPL-2.0
"""--tracepoint."""

import json

import pytest
from expect import assert_nothing_attached, refusal

FORKS = "-- sh -c 'for i in $(seq 1 17); do /bin/true; done; exit'"  # and one for seq


@pytest.mark.every_kernel
def test_forks_are_counted_exactly(guest):
    trace = guest.capture(f"--tracepoint sched:sched_process_fork --stack {FORKS}")
    assert len(trace.hits) == 18
    for hit in trace.hits:
        assert (hit["probe"], hit["at"], hit["attach"]) == (
            "sched:sched_process_fork", "tracepoint", "tracepoint")
        assert any("fork" in frame["sym"] or "clone" in frame["sym"] for frame in hit["stack"])
    whole = [hit for hit in trace.hits if not hit["flags"]]
    assert len(whole) > 9 and all(len(hit["branches"]) + hit["wasted"] <= 32 for hit in whole)
    assert max(len(hit["branches"]) for hit in whole) >= 24
    assert_nothing_attached(guest)


def test_globs_and_lists(guest):
    def listed(pattern):
        return guest.run(f"lbrcap-read --list --tracepoint '{pattern}'").stdout.split()

    assert listed("sched_process_fork") == listed("sched/sched_process_f?rk") == [
        "sched:sched_process_fork"]
    assert {"sched:sched_switch", "sched:sched_process_exec"} < set(listed("sched:*"))
    assert not any(name.startswith("syscalls:") for name in listed("*"))
    trace = guest.capture(f"--tracepoint 'sched:sched_process_e*' --func fixture_target {FORKS}")
    counts = {site["probe"]: site["delivered"] for site in trace.totals["sites"]}
    assert counts["sched:sched_process_exec"] >= 18 and counts["fixture_target"] == 0


def test_what_is_no_tracepoint(guest):
    assert "no tracepoint 'sched:nothing'" in refusal(guest, "--tracepoint sched:nothing")
    assert "no tracepoint" in refusal(guest, "--tracepoint irq:sched_switch")
    assert "--syscall" in refusal(guest, "--tracepoint syscalls:sys_enter_openat")


def test_a_modules_tracepoint_until_its_unload(guest):
    reader = guest.start("exec lbrcap-read --json --tracepoint fixture_event --args "
                         "--where 'arg1 != 2'")
    reader.wait_for("tracing")
    guest.run("for n in 1 2 3; do fixture event $n 9; done")
    guest.run("rmmod fixture")
    if guest.kernel.version < (3, 15):  # it goes by name, and waits for the module to come back
        reader.signal(2)
    records = list(map(json.loads, reader.wait(check=False).stdout.splitlines()))
    assert [each["args"][:2] for each in records if each["type"] == "hit"] == [
        ["0x1", "0x9"], ["0x3", "0x9"]]
    assert guest.kernel.version < (3, 15) or records[-2]["reason"] == "unloaded"


@pytest.mark.slow
def test_every_tracepoint_at_once_does_no_harm(guest):
    for pattern in ("[a-l]*", "[m-z]*"):
        trace = guest.capture(f"--tracepoint '{pattern}' --rate 20 --stack --summary "
                              "-- epoll ctl 3", timeout=900)
        assert trace.totals["hits"]
