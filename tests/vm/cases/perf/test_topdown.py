# SPDX-License-Identifier: GPL-2.0
"""A group of topdown events, which Intel's driver wants "slots" to lead."""

import errno
import re

import pytest

from events import ANY, FORMAT_GROUP, INSTRUCTIONS, KERNEL, READ, Event, hardware, measure, probe
from machine.trace import history

pytestmark = [pytest.mark.cpus("icelake"), pytest.mark.every_kernel]

SLOTS_A_CYCLE = 5  # of which the emulator retires one


@pytest.fixture
def topdown(guest):
    def event(name, **fields):
        terms = guest.run(f"cat /sys/bus/event_source/devices/cpu/events/{name}", check=False)
        if terms.status:
            pytest.skip("this kernel has no topdown metrics")
        return Event(4, int(re.search(r"umask=(\w+)", terms.stdout)[1], 16) << 8, **fields)

    return event


def test_the_driver_lets_nothing_else_lead(guest, topdown):
    group = [probe(guest, "fixture_marker"), topdown("slots"), topdown("topdown-retiring")]
    assert measure(guest, group, "true", "--group --cpu 0")[2].errno == errno.EINVAL


@pytest.mark.parametrize("route", ["ftrace", "breakpoint"])
@pytest.mark.parametrize("options", ["", "--all"])
def test_each_hit_samples_the_metrics(guest, topdown, route, options):
    group = [topdown("slots"), topdown("topdown-retiring"), topdown("topdown-be-bound"),
             hardware(INSTRUCTIONS),
             probe(guest, "fixture_marker", route=route, period=1, sample=READ,
                   read_format=FORMAT_GROUP)]
    seen = measure(guest, group, "fixture counted 1000000 --cpu 0", f"--group --cpu 0 {options}")
    assert not any(event.errno for event in seen)
    first, second = seen[-1].samples
    slots, retiring, bound, instructions, hits = (
        after - before for before, after in zip(first.values, second.values))
    assert hits == 1 and instructions == pytest.approx(2000000, rel=0.01)
    assert retiring == pytest.approx(instructions, rel=0.01)
    assert slots == pytest.approx(SLOTS_A_CYCLE * instructions, rel=0.01)
    assert retiring + bound == pytest.approx(slots, abs=4)


def test_reading_the_metrics_spoils_no_history(guest, fixture, topdown):
    """The driver stops and starts the whole PMU for that, while the hit has the LBR frozen."""
    group = [topdown("slots"), topdown("topdown-retiring"),
             probe(guest, "fixture_target", period=1, sample=READ, branch=ANY | KERNEL,
                   read_format=FORMAT_GROUP)]
    with guest.trace("--func fixture_target") as trace:
        seen = measure(guest, group, "fixture walk 9 --count 5 --cpu 0", "--group --cpu 0")
    histories = [sample.branches for sample in seen[-1].samples] + list(map(history, trace.hits))
    path = fixture.path("walk", 9, until="fixture_target")
    assert len(histories) == 10
    for found in histories:
        assert len(found) >= guest.cpu.depth - 2 and found == path[:len(found)]
