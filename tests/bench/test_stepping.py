# SPDX-License-Identifier: GPL-2.0
"""What stepping costs the stepped task, the other tasks and the reader."""

import json
import re
import subprocess

import tracers
from tracers import cost, running

pytestmark = tracers.BENCH_MACHINE

WORK = "calls 20 100"
SWITCHES = "switches 500"
STEPS_A_TURN = 10  # of fixture_slowly


def test_a_step_and_a_bystander(guest, table):
    tracers.settle(guest)
    bare, bare_trip = cost(guest, WORK), cost(guest, SWITCHES)
    with guest.trace("--step --syscall epoll_wait --comm meter --rate 0 --depth 1") as trace:
        stepped = cost(guest, WORK) - bare
    steps = trace.hits[-1]["steps"]
    with running(guest, "lbrcap-read --why --syscall epoll_wait --comm nobody"):
        other, trip = cost(guest, WORK) - bare, cost(guest, SWITCHES) - bare_trip
    table("Added by stepping", ("", "instructions"),
          ("to each instruction of the task", stepped.instructions // steps),
          ("to another task's call", other.instructions),
          ("to a switch between other tasks", trip.instructions // 2))
    assert other.accesses == trip.accesses == 0
    assert other.instructions < stepped.instructions // steps, "that is as much as a trap"


def test_whole_commands(guest, table):
    guest.install("time")
    commands = {"ls": "--why -- ls /", "a failing mount": "--why -- mount -t nofs none /tmp",
                "one long call": "--why --func fixture_slowly -- "
                                 f"fixture slowly {100_000 // STEPS_A_TURN} --context task"}
    rows = []
    for label, options in commands.items():
        done = guest.run(f"/usr/bin/time -f 'took %e %M' lbrcap-read --json --output out {options}",
                         timeout=900)
        seconds, kib = re.search(r"took (\S+) (\d+)$", done.stderr.strip()).groups()
        totals = json.loads(guest.get("/tmp/out").splitlines()[-1])
        rows.append((label, totals["hits"], totals["steps"], totals["stepping_ns"] // 10**6,
                     round(float(seconds) * 1000), int(kib)))
    table("--why, by the guest's clock", ("", "calls", "steps", "ms stepping", "ms in all", "KiB"),
          *rows)
    assert rows[-1][2] >= 100_000


def test_the_analysis_grows_linearly(guest, reader, table, tmp_path):
    def analyse(turns):
        recording = tmp_path / str(turns)
        recording.write_bytes(guest.run("lbrcap-read --why --func fixture_slowly --write - -- "
                                        f"fixture slowly {turns} --context task", timeout=900).data)
        done = subprocess.run(["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null",
                               reader, "--read", recording, "--json"],
                              capture_output=True, text=True, check=True)
        failure = json.loads(done.stdout.splitlines()[1])
        assert "origin" in failure
        return (failure["steps"], recording.stat().st_size >> 10,
                int(re.search(r"Collected : (\d+)", done.stderr)[1]))

    short, long = analyse(2000), analyse(20_000)
    table("Explaining one failure, on the host", ("steps", "KiB recorded", "instructions"),
          *((str(steps), *rest) for steps, *rest in (short, long)))
    assert long[2] / long[0] <= short[2] / short[0]
