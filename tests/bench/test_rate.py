# SPDX-License-Identifier: GPL-2.0
"""The highest rate of hits that is held with no loss."""

import math

import tracers
from tracers import meter, totals

pytestmark = tracers.BENCH_MACHINE

BUFFER = 1 << 20
HITS = 30_000  # over twenty times what the buffer holds
PRECISION = 1.05


def highest_rate(guest, attach):
    def flood(limit):
        with attach() as reader:
            reached = meter(guest, f"flood {HITS} {limit}")["rate"]
        found = totals(reader)
        assert found["delivered"] + found["lost"] == HITS
        return reached, found["delivered"] / HITS

    best = 0
    ceiling, share = flood(0)
    if share == 1:
        return ceiling, "the workload"
    # The limit is on the time between calls, so the rates reached lie below it.
    low, high = ceiling * share / 4, ceiling * 4
    while high / low > PRECISION:
        limit = math.sqrt(low * high)
        reached, share = flood(round(limit))
        if share == 1:
            low, best = limit, max(best, reached)
        else:
            high = limit
    return best, "the reader"


def test_the_highest_lossless_rate(guest, bpf, table):
    options = f"--rate 0 --buffer {BUFFER} --write /dev/null"
    theirs = highest_rate(guest, lambda: tracers.bpf(guest, buffer=BUFFER))
    ours = highest_rate(guest, lambda: tracers.lbrcap(guest, options))
    table(f"Hits written with no loss, in a second of the guest's clock ({BUFFER >> 10} KiB ring)",
          ("", "hits", "limited by", "to BPF"),
          *((label, *found, f"{found[0] / theirs[0]:.2f}")
            for label, found in (("BPF", theirs), ("lbrcap --write", ours))))
    assert ours[0] >= theirs[0]
