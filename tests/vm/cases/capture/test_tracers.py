# SPDX-License-Identifier: GPL-2.0
"""Beside other tracers and the kernel's master switches, nothing is silently wrong or missing."""

import contextlib

import pytest

from events import FORMAT_TIMES, RETPROBE, measure, probe
from expect import assert_nothing_attached, assert_whole, refusal, return_path
from machine.trace import history

TRACING = "/sys/kernel/debug/tracing"
FTRACE, KPROBES = "/proc/sys/kernel/ftrace_enabled", "/sys/kernel/debug/kprobes/enabled"


@contextlib.contextmanager
def kprobe_event(guest, definition):
    guest.run(f"cd {TRACING}; echo '{definition}' >kprobe_events; echo 1 >events/kprobes/enable")
    try:
        yield
    finally:
        guest.run(f"cd {TRACING}; echo 0 >events/kprobes/enable; echo >kprobe_events")


@contextlib.contextmanager
def function_tracer(guest, function):
    if guest.kernel.version < (3, 19):
        pytest.skip("this kernel's ftrace doesn't show who shares a hook")
    guest.run(f"cd {TRACING}; echo {function} >set_ftrace_filter; echo function >current_tracer")
    try:
        yield
    finally:
        guest.run(f"cd {TRACING}; echo nop >current_tracer; echo >set_ftrace_filter")


@pytest.mark.kernels("5.10", "6.12")
@pytest.mark.parametrize("kind", ["return", "entry", "offset"])
def test_another_tracers_handler_is_no_history(guest, fixture, kind):
    options, name, other, path = {
        "return": ("fixture_decide --return --attach kprobe", "decide",
                   kprobe_event(guest, "r:other fixture_decide"),
                   return_path(fixture, "decide", 5, "cond")),
        "entry": ("fixture_target", "walk", function_tracer(guest, "fixture_target"),
                  fixture.path("walk", 5, "fixture_target", "cond")),
        "offset": (fixture.landmark_spec, "walk",
                   kprobe_event(guest, f"p:other {fixture.landmark_spec}"),
                   fixture.path("walk", 5, fixture.landmark, "cond"))}[kind]
    with guest.trace(f"--func {options} --branch cond") as trace:
        guest.run(f"fixture {name} 5")
        with other:
            guest.run(f"fixture {name} 5")
        guest.run(f"fixture {name} 5")
    before, beside, after = trace.hits
    assert (beside["flags"], beside["branches"]) == (["disturbed", "shared"], [])
    assert_whole(guest, before, path)
    assert_whole(guest, after, path)


def test_any_leaves_another_tracers_handler_out(guest, fixture):
    with guest.trace("--func fixture_target") as trace, function_tracer(guest, "fixture_target"):
        guest.run("fixture walk 5")
    assert_whole(guest, trace.hits[0], fixture.path("walk", 5, "fixture_target"))


def test_the_text_names_the_other_tracer(guest):
    with kprobe_event(guest, "r:other fixture_long"):
        text = guest.run("lbrcap-read --func fixture_long --return --attach kprobe --branch cond "
                         "-- fixture long").stdout
    assert "another tracer" in text and "->" not in text


@pytest.mark.kernels("5.10", "6.12")
@pytest.mark.boot(args="spectre_v2=off")
@pytest.mark.parametrize("branch", ["ind_call", "ind_jmp"])
def test_indirect_filters_leave_out_the_kernels_calls_of_the_handler(guest, fixture, branch):
    for site, name, until in (("fixture_target", "walk", "fixture_target"),
                              (fixture.landmark_spec, "walk", fixture.landmark),
                              ("fixture_decide --return", "decide", fixture.exit("decide", 0))):
        path = fixture.path(name, 0, until, branch)
        trace = guest.capture(f"--func {site} --attach kprobe --branch {branch} "
                              f"-- fixture {name} 0 --repeat 3 --context burst")
        for hit in trace.hits[1:]:  # all since the visit before: the last hit, or the entry
            assert history(hit) == (path[:-1] if name == "decide" else path), site
            assert hit["flags"] == ["cut"] or branch == "ind_jmp"


def short_instructions(fixture):
    """Two in fixture_walk's prologue, of which a kprobe's jump on the first covers the second."""
    walk = fixture.functions["fixture_walk"]
    ran = [it for it, _ in fixture.execute("walk", 0) if it.address in walk]
    return next((first.address, second.address) for first, second in zip(ran, ran[1:])
                if first.size < 5 and first.name in ("push", "mov") and second.name != "call")


def spec(fixture, address):
    return f"fixture_walk+{address - fixture.address('fixture_walk'):#x}"


def await_jump(guest, address):
    if guest.run(f"for i in $(seq 30); do fixture peek {address} 1 | head -c1 | od -An -tx1 "
                 "| grep -q e9 && exit; sleep 0.1; done; exit 1", check=False).status:
        pytest.skip("this kernel leaves that kprobe a trap")


@pytest.mark.cpus("skylake")
def test_no_kprobe_of_ours_covers_a_breakpoint(guest, fixture):
    first, second = (spec(fixture, address) for address in short_instructions(fixture))
    with guest.trace(f"--func {second} --attach breakpoint") as covered:
        near = guest.capture(f"--func {first} --attach kprobe -- fixture walk --count 20")
    assert len(covered.hits) == len(near.hits) == 20
    assert not [record for record in covered.records if record["type"] == "detached"]


@pytest.mark.cpus("skylake")
def test_no_breakpoint_goes_under_a_jump(guest, fixture):
    first, second = short_instructions(fixture)
    with kprobe_event(guest, f"p:other {spec(fixture, first)}"):
        await_jump(guest, first)
        assert "elsewhere" in refusal(guest, f"--func {second:#x} --attach breakpoint")
        trace = guest.capture(f"--func {second:#x} -- fixture walk --count 20")
    assert [hit["attach"] for hit in trace.hits] == ["kprobe"] * 20


@pytest.mark.cpus("skylake")
def test_a_breakpoint_that_a_jump_comes_to_cover_is_detached(guest, fixture):
    first, second = short_instructions(fixture)
    with guest.trace(f"--func {second:#x} --func do_exit") as trace:
        with kprobe_event(guest, f"p:other {spec(fixture, first)}"):
            await_jump(guest, first)
            trace.reader.wait_for("cover")
    assert [record["reason"] for record in trace.records if record["type"] == "detached"] == [
        "shadowed"]


@pytest.mark.parametrize("switch", [FTRACE, KPROBES], ids=["ftrace", "kprobes"])
@pytest.mark.parametrize("site", ["fixture_long", "fixture_long --attach kprobe",
                                  "fixture_long --return --args"])
def test_a_switch_stays_on_or_its_probes_are_detached(guest, switch, site):
    reader = guest.start(f"exec lbrcap-read --json --func {site} --count 2")
    reader.wait_for("tracing")
    pause = "sleep 0.3; " if switch == FTRACE else ""  # only the other is watched without a gap
    turned = guest.run(f"echo 0 >{switch}; cat {switch}; {pause}fixture long; echo 1 >{switch}")
    is_free_of_it = site == "fixture_long" and (
        "by breakpoint" in reader.stderr or switch == KPROBES and "by ftrace" in reader.stderr)
    if turned.stdout == "1\n" or is_free_of_it:
        guest.run("fixture long")
        assert reader.wait().stdout.count('"type":"hit"') == 2
    else:
        assert reader.wait(check=False).status == 1
        assert '"reason":"disarmed"' in reader.stdout and "turned off" in reader.stderr
    assert guest.capture(f"--func {site} -- fixture long").hits
    assert_nothing_attached(guest)


@pytest.mark.parametrize("options", ["", "--all --cpu 0"], ids=["task", "cpu"])
def test_perf_sees_the_running_time_stop_at_a_detach(guest, options):
    if (4,) < guest.kernel.version < (4, 15):
        pytest.skip("before Linux 4.15, perf stops the enabled time of such an event too")
    events = [probe(guest, name, read_format=FORMAT_TIMES, inherit=True)
              for name in ("fixture_long", "do_exit")]
    gone, whole = measure(guest, events, "sh -c 'fixture long --cpu 0; rmmod fixture; i=0; "
                          "while [ $((i += 1)) -lt 9000 ]; do :; done'", options)
    guest.run("insmod /modules/fixture.ko")
    assert gone.count == 1 and gone.extras[1] < 0.9 * gone.extras[0]
    assert whole.extras[0] == whole.extras[1]


@pytest.mark.slow
def test_perf_counts_a_call_that_finds_no_room_for_its_return(guest):
    """More threads sleep in the function than a return probe has room for."""
    event = probe(guest, "do_epoll_wait", RETPROBE, "kprobe", inherit=True)
    [seen] = measure(guest, [event], "epoll sleep 4200", options="")
    assert seen.count == 4200
    assert "skipped 104 hits" in guest.run("sleep 0.5; dmesg").stdout
