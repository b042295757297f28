# SPDX-License-Identifier: GPL-2.0
"""The highest rate of hits held with no loss, with the workload and the reader on one CPU."""

import math

import tracers
from tracers import cost, meter, totals

pytestmark = tracers.BENCH_MACHINE

BUFFER = 1 << 20
HITS = 100_000  # over thirty times what the ring and the socket hold
PRECISION = 1.01
INSTRUCTIONS_A_SECOND = 125_000_000  # by the guest's clock


def highest_rate(guest, attach):
    def flood(limit):
        with attach() as reader:
            reached = meter(guest, f"flood {HITS} {limit}")["rate"]
        found = totals(reader)
        assert found["delivered"] + found["lost"] == HITS
        return reached, found["delivered"] / HITS

    high, share = flood(0)
    if share == 1:
        return high
    best, low = 0, high * share / 4
    while high / low > PRECISION:
        limit = math.sqrt(low * high)
        reached, share = flood(round(limit))
        if share == 1:
            low, best = limit, max(best, reached)
        else:
            high = limit
    return best


def measure(guest, attach):
    """The rate, and what a hit then takes in all. The clock counts an MSR access as one cycle."""
    rate = highest_rate(guest, attach)
    with attach():
        call = cost(guest, "calls 300 2000")
    instructions = INSTRUCTIONS_A_SECOND // rate
    return rate, instructions, call._replace(instructions=instructions).cycles


def test_the_highest_lossless_rate(guest, bpf, table):
    options = f"--rate 0 --buffer {BUFFER} --write /dev/null"
    theirs = measure(guest, lambda: tracers.bpf(guest, buffer=BUFFER))
    ours = measure(guest, lambda: tracers.lbrcap(guest, options))
    table(f"Hits written with no loss ({BUFFER >> 10} KiB ring)",
          ("", "in a second of the guest's clock", "instructions each", "cycles each"),
          ("BPF", *theirs), ("lbrcap --write", *ours))
    assert ours[-1] <= theirs[-1]
