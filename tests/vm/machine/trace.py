# SPDX-License-Identifier: GPL-2.0
"""What lbrcap-read --json printed."""

import json
from typing import Any

from .channel import Process

Record = dict[str, Any]
FATES = ("delivered", "filtered", "throttled", "lost")


def assert_adds_up(totals: Record) -> Record:
    if totals["hits"] != sum(totals[fate] for fate in FATES):
        raise AssertionError(f"the totals don't add up: {totals}")
    return totals


def assert_losses_add_up(records: list[Record], totals: Record) -> None:
    """Each lost hit is in an event. One with no CPU was sent by the module, and never came."""
    losses = [record for record in records if record["type"] == "lost"]
    if sum(loss["count"] for loss in losses) != totals["lost"] or not all(
            "cpu" in loss for loss in losses):
        raise AssertionError(f"the losses {losses[-5:]} don't fit {totals}")


class Trace:
    """The header, records and totals are there once the reader has ended."""

    header: Record
    records: list[Record]  # all between those two
    hits: list[Record]
    failures: list[Record]
    totals: Record

    def __init__(self, reader: Process) -> None:
        self.reader = reader

    def finish(self, timeout: float) -> "Trace":
        lines = self.reader.wait(timeout=timeout).data.splitlines()
        self.header, *self.records, self.totals = map(json.loads, lines)
        self.hits = [record for record in self.records if record["type"] == "hit"]
        self.failures = [record for record in self.records if record["type"] == "failure"]

        totals = self.totals
        if (self.header["type"], totals["type"]) != ("header", "totals"):
            raise AssertionError(f"no header first, or no totals last: {self.reader}")
        assert_losses_add_up(self.records, assert_adds_up(totals))
        times = [record["time_ns"] for record in self.records if "time_ns" in record]
        if times != sorted(times):
            raise AssertionError(f"the stream isn't in time order: {self.reader}")
        shown = len(self.hits) + len(self.failures)
        if totals["delivered"] != shown and "--summary" not in self.reader.command:
            raise AssertionError(f"{shown} hits were printed, but {totals}")
        return self


def history(hit: Record) -> list[tuple[int, int]]:
    """A hit's (from, to) addresses, newest first, as Fixture.path() gives them."""
    return [(int(branch["from"], 16), int(branch["to"], 16)) for branch in hit["branches"]]
