# SPDX-License-Identifier: GPL-2.0
"""Beside PMIs, other perf events and CPU hotplug, a history is right or is flagged."""

import collections
import contextlib
import json
import signal
import subprocess

import pytest

from events import ANY, ANY_CALL, IP, KERNEL, hardware, held, measure, probe
from expect import (DOUBTFUL, assert_nothing_attached, assert_whole, needs_ordinary_paths, refusal,
                    return_path)
from machine.fixture import inputs
from machine.trace import history

FOUR_CPUS = pytest.mark.cpus("haswell", "skylake", "sapphirerapids", "zen4")
INPUTS = 100
STORM_PERIOD = 50000  # instructions from one PMI to the next


class Walks:
    """Runs the fixture under a reader, and checks each hit. The host decodes the recording."""

    def __init__(self, guest, fixture, reader, route, under=""):
        self.guest, self.fixture, self.reader = guest, fixture, reader
        self.name = "decide" if "--return" in route else "walk"
        self.values = []
        function = "fixture_decide" if "--return" in route else "fixture_target"
        self.process = guest.start(f"exec {under} lbrcap-read --func {function} --attach {route} "
                                   "--rate 0 --buffer 32M --write walks.rec")
        self.process.wait_for("tracing")

    def run(self, count):
        self.guest.run(f"fixture {self.name} --cpu 0 --seed 11 --count {INPUTS} "
                       f"--repeat {count // INPUTS}", timeout=600)
        self.values += [value for value in inputs(11, INPUTS) for _ in range(count // INPUTS)]

    def run_in_storm(self, count, period):
        """Returns whether the storm has lasted."""
        before = pmis(self.guest)
        self.run(count)
        return pmis(self.guest) - before > count * 500 / period

    def path(self, value, branch):
        if self.name == "decide":
            return return_path(self.fixture, "decide", value, branch)
        return self.fixture.path("walk", value, "fixture_target", branch)

    def finish(self):
        """The flags of each hit."""
        self.process.signal(signal.SIGINT)
        self.process.wait(timeout=600)
        replay = subprocess.run([self.reader, "--read", "-", "--json"], check=True,
                                input=self.guest.run("cat walks.rec; rm walks.rec").data,
                                capture_output=True)
        header, *hits, _ = map(json.loads, replay.stdout.splitlines())
        paths = {value: self.path(value, header["branch"]) for value in set(self.values)}
        for value, hit in zip(self.values, hits, strict=True):
            whole = 0 if DOUBTFUL & set(hit["flags"]) else self.guest.cpu.depth - hit["wasted"]
            kept = len(hit["branches"]) if hit["flags"] == ["cut"] else whole
            assert history(hit) == paths[value][:kept], json.dumps(hit)
        return [hit["flags"] for hit in hits]

    def flagged_share(self):
        flags = self.finish()
        print(collections.Counter(map(tuple, flags)))
        return sum(map(bool, flags)) / len(self.values)


def routes(guest):
    """On Intel, "auto" means breakpoints for a return."""
    return (["auto", "kprobe"] + ["breakpoint"] * (guest.cpu.vendor == "intel")
            + ["auto --return", "kprobe --return"])


@contextlib.contextmanager
def unthrottled(guest):
    """perf would end a storm on a CPU as slow as the emulated one."""
    guest.spent = True  # a storm that dies may leave the LBR frozen
    folder = "/proc/sys/kernel"
    guest.run(f"echo 25 >{folder}/perf_cpu_time_max_percent; "
              f"echo 100000 >{folder}/perf_event_max_sample_rate; "
              f"echo 0 >{folder}/perf_cpu_time_max_percent")
    yield
    guest.run(f"echo 25 >{folder}/perf_cpu_time_max_percent")


def pmis(guest):
    return int(guest.run("grep PMI: /proc/interrupts").stdout.split()[1])


@pytest.mark.cpus("haswell")
def test_a_pmi_in_most_hits(guest, fixture, reader):
    """The reader attaches in the storm too, and so the self-test learns under it."""
    period = 10007 if guest.kernel.version < (4,) else 5003  # RHEL 7 takes a trap for an entry
    period *= guest.kernel.slowness

    def flagged_share(route):
        """On the emulator so fast a storm may die. Such a run is checked too, and then repeated."""
        for _ in range(3):
            guest.run("rmmod lbrcap && insmod /modules/lbrcap.ko")
            with unthrottled(guest):
                with held(guest, [hardware(period=period)]):
                    walks = Walks(guest, fixture, reader, route, under="taskset 1")
                with held(guest, [hardware(period=period)]):
                    has_lasted = walks.run_in_storm(1000, period)
            share = walks.flagged_share()
            if has_lasted:
                return share
        pytest.fail("three storms have died")

    flagged = {route: flagged_share(route) for route in routes(guest)}
    print("flagged:", flagged)
    assert flagged["auto"] < 0.5, flagged
    if guest.kernel.version >= (4,):  # the reading is then most of a hit, and a PMI spares it
        assert flagged["auto"] < 0.2, flagged


@pytest.mark.slow
@pytest.mark.kernels("newest")
@pytest.mark.cpus("haswell")
def test_a_pmi_in_every_walk_of_the_self_test(guest):
    """On this kernel a walk through a breakpoint is about as long as the period."""
    for _ in range(15):
        guest.run("rmmod lbrcap && insmod /modules/lbrcap.ko")
        with unthrottled(guest), held(guest, [hardware(period=5003)]):
            result = guest.run("taskset 1 lbrcap-read --func do_epoll_wait --attach breakpoint "
                               "--rate 0 -- true")
        assert "tracing" in result.stderr and "entries" not in result.stderr, result


def walk_in_a_storm(guest, fixture, reader, route):
    """Several periods, since one of them alone may keep landing on the same few branches."""
    walks = Walks(guest, fixture, reader, route)
    with unthrottled(guest):
        for period in (4001, 4513, 5003, 5507):
            with held(guest, [hardware(period=period * guest.kernel.slowness)]):
                walks.run(1000)
    flags = walks.finish()
    if all(flags):
        needs_ordinary_paths(guest)
    assert any(flags) and not all(flags)


@pytest.mark.parametrize("route", ["kprobe --return", "kprobe --branch cond"])
def test_the_end_of_a_pmi_in_the_way_in_is_no_history(guest, fixture, reader, route):
    walk_in_a_storm(guest, fixture, reader, route)


@pytest.mark.cpus("zen4")
def test_a_pmi_in_amds_safe_return(guest, fixture, reader):
    """There an NMI may go back to another address than its handlers were shown."""
    walk_in_a_storm(guest, fixture, reader, "auto")


@FOUR_CPUS
@pytest.mark.slow
def test_a_long_pmi_storm(guest, fixture, reader):
    """Several periods, since one of them alone may keep step with the hits."""
    flagged = {}
    with unthrottled(guest):
        for route in routes(guest):
            walks = Walks(guest, fixture, reader, route)
            for period in (STORM_PERIOD + offset for offset in (-997, -331, 21, 353, 953)):
                with held(guest, [hardware(period=period)]):
                    assert walks.run_in_storm(4000, period)
            flagged[route] = walks.flagged_share()
    print("flagged:", flagged)
    assert flagged["auto"] < 0.03 and flagged["auto --return"] < 0.03


def beside_another_filter(guest, fixture, reader, route, pinned, count):
    other = [hardware(period=STORM_PERIOD, sample=IP, branch=ANY_CALL | KERNEL, pinned=pinned)]
    with contextlib.ExitStack() as before:
        if not pinned:
            before.enter_context(held(guest, other))
        walks = Walks(guest, fixture, reader, route, under="taskset 1")  # on the other's CPU
        walks.run(count)
    walks.run(count)
    with held(guest, other):
        walks.run(count)
    walks.run(count)
    guest.run("sleep 0.5")
    walks.run(INPUTS)
    flags = walks.finish()
    assert not {"stale", "disturbed", "cut"} & set().union(*flags[-INPUTS:])


@pytest.mark.cpus("skylake", "zen4")
@pytest.mark.parametrize("pinned", [False, True])
def test_beside_another_filter(guest, fixture, reader, pinned):
    beside_another_filter(guest, fixture, reader, "auto", pinned, INPUTS)


@pytest.mark.cpus("zen4")
def test_a_narrow_filter_starts_on_a_cpu_that_another_filter_has(guest, fixture, reader):
    beside_another_filter(guest, fixture, reader, "auto --return", False, INPUTS)


@pytest.mark.cpus("zen4")
def test_a_narrow_filter_is_refused_while_another_has_every_cpu(guest):
    other = [hardware(period=10**9, sample=IP, branch=ANY_CALL | KERNEL)]
    with held(guest, other, "--all --cpu 0"), held(guest, other, "--all --cpu 1"):
        assert "another perf event" in refusal(guest, "--func fixture_decide --return")
    assert_nothing_attached(guest)


@FOUR_CPUS
@pytest.mark.slow
@pytest.mark.parametrize("pinned", [False, True])
def test_long_beside_another_filter(guest, fixture, reader, pinned):
    for route in routes(guest):
        beside_another_filter(guest, fixture, reader, route, pinned, 5000)


@pytest.mark.cpus("skylake")
def test_a_pinned_event_that_holds_the_lbr_is_named(guest):
    with held(guest, [hardware(period=10**9, branch=ANY_CALL | KERNEL, pinned=True)]):
        assert "pinned perf event" in refusal(guest, "--func fixture_target")
    assert_nothing_attached(guest)


@pytest.mark.cpus("skylake", "zen4")
def test_perf_with_the_same_filter_runs_beside(guest):
    with unthrottled(guest), guest.trace("--func fixture_target") as trace:
        [seen] = measure(guest, [hardware(period=20000, branch=ANY | KERNEL, exclude_user=True)],
                         "fixture walk --cpu 0 --repeat 900")
    assert sum(bool(sample.branches) for sample in seen.samples) > 10
    assert sum(not hit["flags"] for hit in trace.hits) > 600


@pytest.mark.cpus("zen4")
def test_a_flagged_snapshot_is_an_empty_stack(guest):
    event = probe(guest, "fixture_target", period=1, branch=ANY | KERNEL)
    other = hardware(period=10**9, branch=ANY_CALL | KERNEL)
    seen, _ = measure(guest, [event, other], "fixture walk --cpu 0")
    assert [sample.branches for sample in seen.samples] == [[]]


@pytest.mark.parametrize("route", ["auto", "breakpoint"])
def test_probes_come_back_with_a_cpu(guest, fixture, route):
    if route == "breakpoint" and guest.cpu.vendor != "intel":
        pytest.skip("only Intel stops the LBR at a breakpoint")
    online = "/sys/devices/system/cpu/cpu1/online"
    guest.run(f"echo 0 >{online}")
    with guest.trace(f"--func fixture_target --attach {route}") as trace:
        for value in (1, 2):
            guest.run(f"echo 1 >{online}; sleep 0.5; fixture walk {value} --cpu 1")
            guest.run(f"echo 0 >{online}")
    guest.run(f"echo 1 >{online}")
    assert [hit["cpu"] for hit in trace.hits] == [1, 1]
    for value, hit in zip((1, 2), trace.hits):
        assert_whole(guest, hit, fixture.path("walk", value, until="fixture_target"))


def test_a_cpu_that_is_leaving_gets_no_keeper(guest):
    """perf sweeps such a CPU early, and old kernels then accept an event that they can't free."""
    online = "/sys/devices/system/cpu/cpu1/online"
    with guest.trace("--func fixture_target"):
        guest.run(f"for i in $(seq 8); do echo 0 >{online}; echo 1 >{online}; done")
        guest.run(f"echo 0 >{online}")
    guest.run(f"echo 1 >{online}")
    assert_nothing_attached(guest)


def test_the_idle_path(guest):
    """Where RCU isn't watching, a hit is counted and dropped."""
    with guest.trace("--func '*_idle*' --stack --depth 2 --rate 200", timeout=300) as trace:
        guest.run("sleep 0.5")
    assert any(hit["pid"] == 0 for hit in trace.hits)
    if guest.kernel.name == "5.10":  # later kernels have no hook in such code
        assert trace.totals["lost"] > 0
