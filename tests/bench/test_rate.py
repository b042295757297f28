# SPDX-License-Identifier: GPL-2.0
"""The highest rate of hits held with no loss, with the workload and the reader on one CPU."""

import math

import tracers
from tracers import meter, totals

pytestmark = tracers.BENCH_MACHINE

BUFFER = 1 << 20
HITS = 100_000  # over thirty times what the ring and the socket hold
PRECISION = 1.05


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


def test_the_highest_lossless_rate(guest, bpf, table):
    options = f"--rate 0 --buffer {BUFFER} --write /dev/null"
    theirs = highest_rate(guest, lambda: tracers.bpf(guest, buffer=BUFFER))
    ours = highest_rate(guest, lambda: tracers.lbrcap(guest, options))
    table(f"Hits written with no loss, in a second of the guest's clock ({BUFFER >> 10} KiB ring)",
          ("", "hits", "to BPF"),
          ("BPF", theirs, "1.00"), ("lbrcap --write", ours, f"{ours / theirs:.2f}"))
    assert ours >= theirs
