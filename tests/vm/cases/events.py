# SPDX-License-Identifier: GPL-2.0
"""perf events, opened by the guest program perf_events."""

import contextlib
import signal
import struct
from types import SimpleNamespace

import pytest

IP, TID, READ, CALLCHAIN, PERIOD, BRANCH_STACK, REGS_INTR = (
    1 << bit for bit in (0, 1, 4, 5, 8, 11, 18))
USER, KERNEL, ANY, ANY_CALL, COND, CALL_STACK = (1 << bit for bit in (0, 1, 3, 4, 10, 11))
FORMAT_TIMES, FORMAT_GROUP = 3, 8
CYCLES, INSTRUCTIONS = 0, 1
RETPROBE, ERRORS = 1, 2
ROUTES = {"auto": 0, "kprobe": 1, "ftrace": 2, "breakpoint": 3}
FLAG_BITS = {"inherit": 1, "pinned": 2, "exclude_user": 4, "exclude_kernel": 5, "freq": 10}


class Event:
    def __init__(self, pmu, config=0, addr=0, exits=0, period=0, sample=0, branch=0,
                 read_format=0, regs=0, **flags):
        self.sample = sample | (BRANCH_STACK if branch else 0) | (REGS_INTR if regs else 0)
        bits = sum(1 << FLAG_BITS[name] for name, value in flags.items() if value)
        self.hex = struct.pack("IIQQQQQIIQQQQIIQ", pmu, 104, config, period, self.sample,
                               read_format, bits, 0, 0, addr, exits, branch, 0, 0, 0, regs).hex()

    def decode(self, words):
        words, sample = iter(words), SimpleNamespace()

        def array(width=1):
            return [next(words) for _ in range(width * next(words))]

        if self.sample & IP:
            sample.ip = next(words)
        if self.sample & TID:
            sample.pid = next(words) & 0xffffffff
        if self.sample & PERIOD:
            sample.period = next(words)
        if self.sample & READ:
            sample.values = array()
        if self.sample & CALLCHAIN:
            sample.callchain = [address for address in array() if address < 2**64 - 4096]
        if self.sample & BRANCH_STACK:
            entries = array(3)
            sample.branches = list(zip(entries[0::3], entries[1::3]))
            sample.branch_flags = entries[2::3]
        sample.regs = list(words)[1:]
        return sample


def hardware(config=CYCLES, **fields):
    return Event(0, config, **fields)


def needs_sampling(guest):
    if "perf_event_output_forward" not in guest.kernel_symbols:
        pytest.skip("before Linux 4.7 a module's perf events can count, but not sample")


def probe(guest, function, config=0, route="auto", **fields):
    if fields.get("period"):
        needs_sampling(guest)
    pmu = int(guest.get("/sys/bus/event_source/devices/lbrcap/type"))
    addr = guest.symbol(function) if isinstance(function, str) else function
    return Event(pmu, config | ROUTES[route] << 4, addr, **fields)


def command_line(events, command, options):
    return f"perf_events {options} {' '.join(event.hex for event in events)} -- {command}"


def results(events, output):
    """For each event, its .errno, .count, the .extras of its read format, and .samples."""
    seen = [SimpleNamespace(errno=0, count=None, samples=[]) for _ in events]
    for kind, index, *words in map(str.split, output.splitlines()):
        result = seen[int(index)]
        if kind == "sample":
            result.samples.append(events[int(index)].decode(int(word, 16) for word in words))
        elif kind == "count":
            result.count, *result.extras = map(int, words)
        else:
            result.errno = int(words[0])
    return seen


def measure(guest, events, command, options="--cpu 0"):
    return results(events, guest.run(command_line(events, command, options)).stdout)


@contextlib.contextmanager
def held(guest, events, options="--all --cpu 0"):
    """Keeps events open around a block. The list that it gives has their results afterwards."""
    wait = "sh -c 'trap \"exit 0\" TERM; echo $$ open >&2; while :; do sleep 0.2; done'"
    process, seen = guest.start(command_line(events, wait, options)), []
    process.wait_for("open")
    yield seen
    guest.run(f"kill -{signal.SIGTERM:d} {process.stderr.split()[0]}")
    seen += results(events, process.wait().stdout)
