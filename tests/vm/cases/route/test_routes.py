# SPDX-License-Identifier: GPL-2.0
"""Which route a site gets, and what is refused."""

import errno

import pytest

from events import measure, probe
from expect import (assert_nothing_attached, assert_whole, eventually, lbr_is_on,
                    needs_ordinary_paths, refusal, return_path, turn_ftrace_off)
from machine.fixture import inputs

FIVE = " ".join(f"--func fixture_{name}" for name in ("target", "long", "inner", "check", "walk"))
intel_only = pytest.mark.cpus("skylake")


@pytest.mark.cpus("skylake")
@pytest.mark.boot(emulator="kvm-debug=on")
def test_auto_avoids_breakpoints_that_leave_the_lbr_on(guest, fixture):
    for site, name, path_of in [
            (fixture.landmark_spec, "walk",
             lambda v, b: fixture.path("walk", v, fixture.landmark, b)),
            ("fixture_decide --return", "decide",
             lambda v, b: return_path(fixture, "decide", v, b))]:
        trace = guest.capture(f"--func {site} -- fixture {name} --seed 2 --count 20")
        assert [hit["attach"] for hit in trace.hits] == ["kprobe"] * 20
        for value, hit in zip(inputs(2, 20), trace.hits):
            assert hit["branches"]
            assert_whole(guest, hit, path_of(value, trace.header["branch"]))


@intel_only
def test_auto_goes_on_when_the_breakpoints_are_gone(guest, fixture):
    with guest.trace(FIVE.rsplit(" --func", 1)[0] + " --attach breakpoint"):
        trace = guest.capture("--func fixture_decide --return -- fixture decide 3")
    assert trace.hits[0]["attach"] == "kprobe"
    assert_whole(guest, trace.hits[0], return_path(fixture, "decide", 3, trace.header["branch"]))


@pytest.mark.cpus("haswell")
@pytest.mark.parametrize("at", ["", "--return"])
@pytest.mark.parametrize("others", ["", "--func 'fixture_caller?' --func fixture_long"])
def test_auto_keeps_half_of_a_short_lbr(guest, fixture, at, others):
    """With the other sites first, there are no breakpoints left."""
    name, function = ("decide", "fixture_decide") if at else ("walk", "fixture_target")
    trace = guest.capture(f"{others} --func {function} {at} -- fixture {name} --seed 4 --count 9")
    branch = trace.header["branch"]
    for value, hit in zip(inputs(4, 9), trace.hits, strict=True):
        assert_whole(guest, hit, return_path(fixture, name, value, branch) if at else
                     fixture.path(name, value, function, branch))
    if others and at:
        needs_ordinary_paths(guest)
    assert all(len(hit["branches"]) >= 8 for hit in trace.hits)
    print(hit["attach"], branch, "keeps", len(hit["branches"]))


@intel_only
def test_a_fifth_breakpoint_is_refused(guest):
    assert "4 breakpoints" in refusal(guest, f"{FIVE} --attach breakpoint")
    assert_nothing_attached(guest)


@intel_only
@pytest.mark.parametrize("route", ["auto", "kprobe", "breakpoint"])
def test_an_offset_inside_an_instruction_is_refused(guest, fixture, route):
    offset = fixture.landmark - fixture.address("fixture_walk") + 1
    assert "instruction" in refusal(guest, f"--func fixture_target --func fixture_walk+{offset:#x} "
                                           f"--attach {route}")
    assert_nothing_attached(guest)


@pytest.mark.cpus("zen4")
def test_a_breakpoint_that_keeps_nothing_is_refused(guest):
    assert "doesn't stop the LBR" in refusal(guest, "--func fixture_target --attach breakpoint")
    assert_nothing_attached(guest)


def test_ftrace_reaches_only_entries(guest, fixture):
    for site in ("fixture_long --return", fixture.landmark_spec):
        assert "entry" in refusal(guest, f"--func {site} --attach ftrace")
    assert_nothing_attached(guest)


@intel_only
def test_with_ftrace_off_no_probe_is_silently_dead(guest, fixture):
    guest.capture("--func fixture_target -- true")  # the route is known to work
    turn_ftrace_off(guest)
    try:
        for route in ("ftrace", "kprobe"):
            assert "ftrace_enabled" in refusal(guest, f"--func fixture_target --attach {route}")
    finally:
        guest.run("echo 1 >/proc/sys/kernel/ftrace_enabled")
    # A probe that was set while ftrace was off would have ftrace warn after this one.
    assert guest.capture("--func fixture_long -- fixture long").hits
    assert_nothing_attached(guest)


@pytest.mark.slow
@pytest.mark.parametrize("function", ["lbrcap:capture_hit", "do_int3", "notifier_call_chain"])
def test_the_capture_path_is_refused(guest, function):
    for route in ("auto", "kprobe", "breakpoint"):
        assert refusal(guest, f"--func {function} --attach {route} --return")
    assert_nothing_attached(guest)


def test_code_that_the_kernel_generates_is_refused(guest):
    """It has a name, and may be freed at any time with no notice."""
    with guest.trace("--func fixture_target --attach kprobe"):
        found = guest.run("grep -m1 __builtin__ /proc/kallsyms", check=False).stdout.split()
        if not found:
            pytest.skip("this kernel gives its trampolines no names")
        [event] = measure(guest, [probe(guest, int(found[0], 16))], "true")
    assert event.errno == errno.EINVAL and "no kernel function" in guest.run("dmesg").stdout


@pytest.mark.slow
@pytest.mark.boot(args="nohz_full=1")
def test_no_trap_recurses_on_the_way_in_from_user_space(guest):
    """With nohz_full, old kernels begin each trap with ordinary functions."""
    if "NO_HZ_FULL" not in guest.kernel.config:
        pytest.skip("this kernel has no nohz_full")
    sites = "--func '*vtime_user_*' --func '*_user_e[nx]*' --func '*context_tracking*'"
    for route in ("auto", "kprobe"):
        with guest.trace(f"{sites} --func fixture_target --attach {route} --rate 20") as trace:
            guest.run("fixture walk --cpu 1 --count 50")
        assert trace.totals["sites"][-1]["hits"] == 50


@pytest.mark.cpus("zen3", "no-lbr", "no-pmu")
def test_a_machine_without_lbr_is_refused(guest):
    assert "--no-lbr" in refusal(guest, "--func fixture_target")
    assert_nothing_attached(guest)


@pytest.mark.every_cpu(usually=("skylake",))
def test_the_lbr_is_on_only_while_attached(guest):
    assert not lbr_is_on(guest)
    with guest.trace("--func fixture_target"):
        assert lbr_is_on(guest)
    assert_nothing_attached(guest)


def test_a_cpu_has_one_filter(guest):
    with guest.trace("--func fixture_target --branch cond") as first:
        assert "one branch filter" in refusal(guest, "--func fixture_long")
        assert guest.capture("--func fixture_long --branch cond -- fixture long").hits
        guest.run("fixture walk")
    assert len(first.hits) == 1


@pytest.mark.slow
@pytest.mark.cpus("zen4")
def test_readers_that_auto_narrows_run_side_by_side(guest):
    with guest.trace("--func fixture_decide --return") as first:
        second = guest.capture("--func fixture_check --return -- fixture check 1")
        assert "one branch filter" in refusal(guest, "--func fixture_target")
    assert first.header["branch"] == second.header["branch"] == "cond"


def a_call_in_the_walk(fixture):
    """No kernel turns a kprobe on a call into a jump, and old ones step it by a debug exception."""
    return next(branch.source for branch in reversed(fixture.branches("walk", 0))
                if branch.kind == "call" and branch.source in fixture.functions["fixture_walk"])


@intel_only
def test_auto_narrows_for_a_kprobe_that_stays_a_trap(guest, fixture):
    with guest.trace(f"{FIVE.rsplit(' --func', 1)[0]} --attach breakpoint --no-lbr"):
        trace = guest.capture(f"--func {a_call_in_the_walk(fixture):#x} -- fixture walk 0")
    hit, = trace.hits
    assert (trace.header["branch"], hit["attach"]) == ("cond", "kprobe") and hit["branches"]


def test_a_stepped_kprobe_leaves_the_lbr_on(guest, fixture):
    with guest.trace(f"--func {a_call_in_the_walk(fixture):#x} --attach kprobe --branch cond"):
        trace = guest.capture("--func fixture_target --branch cond "
                              "-- fixture walk 5 --repeat 10")
    assert len(trace.hits) == 10
    for hit in trace.hits:
        assert_whole(guest, hit, fixture.path("walk", 5, "fixture_target", "cond"))


@pytest.mark.parametrize("route", ["ftrace", "kprobe", "breakpoint"])
def test_unloading_a_probed_module_detaches_its_sites(guest, route):
    if route == "breakpoint" and guest.cpu.vendor != "intel":
        pytest.skip("only Intel stops the LBR at a breakpoint")
    with guest.trace(f"--func fixture_target --func do_exit --attach {route}") as trace:
        guest.run("fixture walk && rmmod fixture")
        eventually(lambda: "unloaded" in trace.reader.stderr)
        guest.run("insmod /modules/fixture.ko && fixture walk")
    probes = [hit["probe"] for hit in trace.hits]
    assert probes.count("fixture_target") == 1 and probes[-1] == "do_exit"
    assert_nothing_attached(guest)


def test_the_last_site_of_a_live_filter_can_go(guest):
    """With an empty filter, ftrace would call from every function."""
    reader = guest.start("exec lbrcap-read --func fixture_target --attach ftrace")
    reader.wait_for("tracing")
    guest.run("rmmod fixture")
    assert reader.wait(check=False).status == 1 and "unloaded" in reader.stderr
    guest.run("insmod /modules/fixture.ko")
    assert_nothing_attached(guest)
