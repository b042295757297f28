# SPDX-License-Identifier: GPL-2.0
"""Return probes, results, arguments and stacks."""

import pytest

from expect import assert_cut, epoll_function, needs_ordinary_paths, return_path
from machine.trace import history

ROUTES = ["auto", "kprobe"]


@pytest.mark.parametrize("kind, route", [("int", "auto"), ("int", "kprobe"), ("long", "kprobe"),
                                         ("pointer", "auto")])
def test_errno_keeps_the_failures_of_each_type(guest, kind, route):
    results = [0, -22, 5, -4095, -4096, -2, 4095]
    calls = "; ".join(f"fixture {kind} {result}" for result in results)
    site = f"--func fixture_{kind} --attach {route}"

    trace = guest.capture(f"{site} --errno -- sh -c '{calls}'")
    assert [hit["retval"] for hit in trace.hits] == [-22, -4095, -2]
    assert trace.totals["filtered"] == 4
    trace = guest.capture(f"{site} --errno=ENOENT,EPERM -- sh -c '{calls}'")
    assert [hit["errno"] for hit in trace.hits] == ["ENOENT"]


@pytest.mark.parametrize("name", ["tail", "split"])
def test_no_exit_is_missed(guest, name):
    trace = guest.capture(f"--func fixture_{name} --return "
                          f"-- sh -c 'fixture {name} 0 8; fixture {name} 16 9'")
    assert [hit["retval"] for hit in trace.hits] == [8, 9 if name == "tail" else 8]


@pytest.mark.parametrize("route", ROUTES)
def test_200_sleepers_all_return(guest, route):
    name = epoll_function(guest, "wait")
    trace = guest.capture(f"--func {name} --return --attach {route} -- epoll sleep 200")
    assert len({hit["tid"] for hit in trace.hits}) == len(trace.hits) == 200
    assert trace.totals["missed"] == 0


def test_too_few_instances_are_reported_as_missed(guest):
    trace = guest.capture("--func fixture_sleep --return --attach kprobe --maxactive 4 "
                          "-- fixture sleep 1500 --threads 10")
    assert (len(trace.hits), trace.totals["missed"]) == (4, 6)
    assert "--maxactive" in trace.reader.stderr


def test_a_return_in_an_nmi_is_reported_or_missed(guest):
    with guest.trace("--func fixture_decide --return --attach kprobe") as trace:
        guest.run("fixture decide --count 10 --context nmi")
    assert len(trace.hits) + trace.totals["missed"] == 10


@pytest.mark.cpus("haswell", "skylake", "zen4")
@pytest.mark.parametrize("call, workload, error", [("wait", "invalid", "EINVAL"),
                                                   ("ctl", "file", "EPERM")])
def test_the_deciding_branch_of_a_real_error_is_kept(guest, call, workload, error):
    name = epoll_function(guest, call)
    good = "epoll wait 9" if call == "wait" else "epoll ctl 3"
    start = guest.symbol(name)
    end = min(address for address in guest.kernel_symbols.values() if address > start)
    passed = guest.capture(f"--func {name} --return -- {good}").hits
    failed = guest.capture(f"--func {name} --errno -- epoll {workload} 9").hits
    assert [hit["errno"] for hit in failed] == [error] * 9
    if guest.cpu.vendor != "intel":  # which has breakpoints that waste nothing
        needs_ordinary_paths(guest)

    # Most histories, all but those with an interrupt, have a branch of the function's own that
    # no successful call takes.
    usual = {branch for hit in passed if "errno" not in hit for branch in history(hit)}
    deciding = [[branch for branch in history(hit)
                 if start <= branch[0] < end and start <= branch[1] < end and branch not in usual]
                for hit in failed]
    assert sum(map(bool, deciding)) >= 7


def test_a_short_function_keeps_nothing_of_the_entry_handler(guest, fixture):
    [hit] = guest.capture("--func fixture_check --return --attach kprobe -- fixture check 2").hits
    outside = len(fixture.path("check", 2, until="fixture_check"))
    assert_cut(guest, hit, return_path(fixture, "check", 2)[:-outside])


@pytest.mark.parametrize("options", ["--attach ftrace", "--attach kprobe", "--attach breakpoint",
                                     "--return", "--no-lbr"])
def test_arguments_and_stack(guest, fixture, options):
    if "breakpoint" in options and guest.cpu.vendor != "intel":
        pytest.skip("only Intel stops the LBR at a breakpoint")
    [hit] = guest.capture(f"--func fixture_inner --args --stack {options} "
                          "-- fixture outer 0x1234 77").hits
    assert [int(word, 16) for word in hit["args"][:2]] == [0x1234, 77]
    stack = [int(frame["ip"], 16) for frame in hit["stack"]]
    assert stack[0] == fixture.address("fixture_inner")
    assert stack[1] in fixture.functions["fixture_outer"]
    assert stack[2] in fixture.functions["fixture_call"]
    assert any("ioctl" in frame["sym"] for frame in hit["stack"][3:])


@pytest.mark.cpus("no-pmu")
def test_no_lbr_works_in_a_cloud_guest(guest):
    trace = guest.capture("--func fixture_long --errno --no-lbr -- fixture long -5 --count 3")
    assert [(hit["errno"], hit.get("branches", [])) for hit in trace.hits] == [("EIO", [])] * 3
