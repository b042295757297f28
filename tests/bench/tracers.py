# SPDX-License-Identifier: GPL-2.0
"""lbrcap and BPF attached to the same function, and the meter that compares them."""

import contextlib
import json
import re
import signal
from typing import NamedTuple

import pytest

FUNCTION = "do_epoll_wait"

# The guest's clock counts instructions, so no figure depends on the host or its load.
# It has one CPU, because QEMU shares such a clock unfairly between two.
BOOT = {"icount": True, "smp": 1, "args": "nmi_watchdog=0"}
BENCH_MACHINE = [pytest.mark.kernels("6.12"), pytest.mark.boot(**BOOT)]

# The cycles of each field of a Cost on silicon. docs/performance.md has the sources.
WEIGHTS = (1, 100, 150, 1900, 900, 400)


class Cost(NamedTuple):
    instructions: int
    reads: int
    writes: int
    debug_traps: int
    int3_traps: int
    saves: int

    def __sub__(self, other):
        return Cost(*(ours - theirs for ours, theirs in zip(self, other)))

    @property
    def accesses(self):
        return self.reads + self.writes

    @property
    def cycles(self):
        return sum(count * weight for count, weight in zip(self, WEIGHTS, strict=True))


def meter(guest, arguments):
    return json.loads(guest.run(f"meter {arguments}", timeout=600).stdout)


def settle(guest):
    """perf takes its hooks out of the scheduler a second after its last event has gone."""
    guest.run("sleep 2")


def cost(guest, arguments):
    return Cost(**meter(guest, arguments))


@contextlib.contextmanager
def running(guest, command):
    reader = guest.start(f"exec {command}")
    reader.wait_for(": tracing")
    yield reader
    reader.signal(signal.SIGINT)
    reader.wait(timeout=600)


def lbrcap(guest, options):
    return running(guest, f"lbrcap-read --func {FUNCTION} {options}")


def bpf(guest, at="entry", buffer=1 << 22):
    return running(guest, f"bpf_read /tmp/snapshot.o {FUNCTION} {at} {buffer}")


def totals(reader):
    """The counts with which either reader ended."""
    if "bpf_read" in reader.command:
        return json.loads(reader.stdout)
    return {word: int(count) for count, word in re.findall(r"(\d+) (\w+)", reader.stderr)}
