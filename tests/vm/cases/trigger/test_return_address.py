# SPDX-License-Identifier: GPL-2.0
"""For named tasks, a breakpoint on the return address serves what the exits can't."""

import json
import statistics

import pytest

from expect import (assert_nothing_attached, assert_whole, epoll_function, needs_ordinary_paths,
                    refusal, return_path)
from machine.trace import history


@pytest.fixture
def any_function(guest):
    if guest.kernel.version < (5, 8) and guest.kernel.version != (4, 18):
        pytest.skip("this kernel leaves breakpoints on in their handler, so only system calls do")


def returns(guest, options):
    trace = guest.capture(f"--return --args {options}")
    assert {hit["attach"] for hit in trace.hits} == {"breakpoint"}
    return trace


@pytest.mark.every_kernel
def test_a_system_call_that_sleeps(guest):
    trace = guest.capture(f"--func {epoll_function(guest, 'wait').replace('do_', '__x64_sys_')} "
                          "--slower 1us --rate 0 -- epoll sleep 200")
    assert (len(trace.hits), trace.totals["missed"]) == (200, 0)
    assert {hit["attach"] for hit in trace.hits} == {"breakpoint"}
    assert statistics.median(len(hit["branches"]) for hit in trace.hits) >= 28
    assert_nothing_attached(guest)


def test_the_path_is_exact(guest, fixture, any_function):
    path = return_path(fixture, "decide", 0x5a5a5a5a5a)
    hit, = returns(guest, "--func fixture_decide --stack -- fixture decide 0x5a5a5a5a5a 9").hits
    assert_whole(guest, hit, path)
    assert hit["wasted"] <= 2
    assert hit["args"][:2] == ["0x5a5a5a5a5a", "0x9"]
    assert [frame["sym"].split("+")[0] for frame in hit["stack"][:2]] == ["fixture_decide",
                                                                          "fixture_call"]


def test_two_sites_that_return_at_once(guest, any_function):
    trace = returns(guest, "--func fixture_tail --func fixture_long -- fixture tail 0 7")
    assert [(hit["probe"], hit["retval"]) for hit in trace.hits] == [("fixture_long", 7),
                                                                     ("fixture_tail", 7)]


def test_recursion_in_many_threads(guest, any_function):
    trace = returns(guest, "--func fixture_dive --rate 0 -- fixture dive 20 30 --threads 8")
    assert (len(trace.hits), trace.totals["missed"]) == (8 * 21, 0)
    assert all(hit["retval"] == int(hit["args"][0], 16) for hit in trace.hits)


def test_other_tasks_take_no_trap(guest):
    name = epoll_function(guest, "wait").replace("do_", "__x64_sys_")
    with guest.trace(f"--func {name} --slower 1us -- sleep 600") as trace:
        cost = json.loads(guest.run("meter calls 20 100").stdout)
    assert "by breakpoint" in trace.reader.stderr
    assert cost["debug_traps"] == cost["int3_traps"] == cost["writes"] == 0


def test_an_interrupt_is_a_hit_and_an_nmi_is_missed(guest, any_function):
    trace = returns(guest, "--func fixture_decide -- sh -c "
                           "'fixture decide 1 --context irq; fixture decide 1 --context nmi'")
    assert (len(trace.hits), trace.totals["missed"]) == (1, 1)


def test_a_detach_while_calls_are_awaited(guest, any_function):
    guest.run("mkfifo go")
    task = guest.start("read line <go; exec fixture dive 3 6000 --threads 4 --print")
    with guest.trace(f"--func fixture_dive --return --args --pid {task.pid}") as kept:
        with guest.trace(f"--func fixture_sleep --return --args --pid {task.pid}") as left:
            guest.run("echo >go; sleep 0.5")
        assert task.wait().stdout.split() == ["3"] * 4
    assert (len(left.hits), len(kept.hits), kept.totals["missed"]) == (0, 16, 0)
    assert_nothing_attached(guest)


def test_a_task_that_dies_in_a_call_leaves_nothing(guest, any_function):
    trace = guest.capture("--func do_exit --func fixture_decide --return --args --rate 0 -- "
                          "sh -c 'for i in $(seq 30); do /bin/true; done; fixture decide 1'")
    assert [hit["probe"] for hit in trace.hits] == ["fixture_decide"]
    assert trace.totals["missed"] == 0


def test_a_return_through_another_tracer_is_right_or_flagged(guest, fixture, any_function):
    """Whichever of the two comes first at the entry."""
    path = return_path(fixture, "decide", 5)
    guest.run("mkfifo go")
    ours = "--func fixture_decide --return --args -- sh -c 'read line <go; fixture decide 5'"
    theirs = "--func fixture_decide --return --attach kprobe --branch any --comm nobody"
    with guest.trace(theirs):
        first, = guest.capture(ours.replace("read line <go; ", "")).hits
    with guest.trace(ours) as trace, guest.trace(theirs):
        guest.run("echo >go; sleep 2")
    for hit in (first, *trace.hits):
        assert history(hit) == path[:len(hit["branches"])]
    assert len(trace.hits) == 1
    needs_ordinary_paths(guest)
    assert all(hit["branches"] or "shared" in hit["flags"] for hit in (first, *trace.hits))


def test_a_blacklisted_function_is_refused_though_it_has_a_hook(guest, any_function):
    assert "blacklisted" in refusal(guest, "--func notifier_call_chain --return --args")
    assert_nothing_attached(guest)
