# SPDX-License-Identifier: GPL-2.0
"""What a hit keeps and costs, by each route and by BPF."""

import json
import re
import statistics

import pytest

import tracers
from tracers import FUNCTION, cost, meter, totals

pytestmark = tracers.BENCH_MACHINE

CALLS = 300
PACE = 2000  # calls a second: within the default --rate and the overload guard
WORK = f"calls {CALLS} {PACE}"
SWITCHES = "switches 500"
ROUTES = {"entry": ("auto", "breakpoint", "ftrace", "kprobe"),
          "return": ("auto", "breakpoint", "kprobe")}


def measure_lbrcap(guest, options, fate):
    """The cost of a call, nearly all of whose hits must meet `fate`, and the trace."""
    with guest.trace(f"--func {FUNCTION} {options} --buffer 1M") as trace:
        measured = cost(guest, WORK)
    assert trace.totals[fate] > 0.9 * CALLS, trace.totals
    return measured, trace


def measure_bpf(guest, at):
    """The cost of a call, and the entries that aren't BPF's own."""
    start = guest.symbol(FUNCTION)
    body = range(start, min(other for other in guest.kernel_symbols.values() if other > start))
    with tracers.bpf(guest, at) as reader:
        measured = cost(guest, WORK)
    found = totals(reader)
    assert (found["delivered"], found["lost"]) == (CALLS, 0)
    ends = [age for age, (source, target) in enumerate(found["last"])
            if (target == start if at == "entry" else source in body)]
    return measured, len(found["last"]) - ends[0] if ends else 0


def measure_return_address(guest):
    """That trigger serves only named tasks, so the meter is the COMMAND."""
    trace = guest.capture(f"--func {FUNCTION} --return --args --buffer 1M -- meter {WORK}")
    assert trace.totals["delivered"] == CALLS
    return tracers.Cost(**json.loads(re.search("{.*}", trace.reader.stderr)[0])), trace


@pytest.mark.cpus("haswell", "skylake", "sapphirerapids", "zen4")
def test_a_hit(guest, bpf, table):
    bare = cost(guest, WORK)
    added, rows = {}, []

    def add(key, label, measured, kept=""):
        added[key] = it = measured - bare
        share = it.cycles / added[key[0], "BPF"].cycles
        rows.append((label, kept, it.instructions, it.reads, it.writes,
                     it.debug_traps + it.int3_traps, it.saves, it.cycles, f"{share:.2f}"))

    def add_trace(at, route, measured, trace):
        notes = [trace.hits[0]["attach"]] * (trace.hits[0]["attach"] != route)
        notes += [trace.header["branch"]] * (trace.header["branch"] != "any")
        add((at, route), f"{at}, {route}" + f" ({', '.join(notes)})" * bool(notes), measured,
            statistics.median_low(len(hit["branches"]) for hit in trace.hits))

    for at, routes in ROUTES.items():
        add((at, "BPF"), f"{at}, BPF", *measure_bpf(guest, at))
        for route in routes:
            if route == "breakpoint" and guest.cpu.lbr == "amd-v2":
                continue  # refused there, since its way in uses the whole LBR
            options = f"--attach {route}" + " --return" * (at == "return")
            add_trace(at, route, *measure_lbrcap(guest, options, "delivered"))
    add_trace("return", "--args -- COMMAND", *measure_return_address(guest))
    for fate, options in (("filtered", "--comm nobody"), ("throttled", "--rate 1")):
        add(("entry", fate), f"entry, auto, {fate}", measure_lbrcap(guest, options, fate)[0])

    mitigations = "off" if "mitigations=off" in guest.machine.args else "on"
    table(f"Added to a call of {FUNCTION} ({guest.kernel.release}, {guest.cpu.name}, "
          f"{guest.cpu.depth} entries, mitigations {mitigations})",
          ("", "kept", "instructions", "rdmsr", "wrmsr", "traps", "XSAVES", "cycles", "of BPF"),
          *rows)
    assert added["entry", "filtered"].accesses <= 4
    assert added["entry", "throttled"].accesses <= 4
    for (at, _), it in added.items():
        assert it.accesses <= added[at, "BPF"].accesses
    for at in ROUTES:
        assert added[at, "auto"].accesses < added[at, "BPF"].accesses
    if guest.cpu.name != "haswell":
        assert added["entry", "auto"].cycles <= 0.8 * added["entry", "BPF"].cycles
        assert added["return", "auto"].cycles <= added["return", "BPF"].cycles


@pytest.mark.cpus("skylake", "sapphirerapids", "zen4")
@pytest.mark.boot(**tracers.BOOT | {"args": tracers.BOOT["args"] + " mitigations=off"})
def test_a_hit_without_mitigations(guest, bpf, table):
    test_a_hit(guest, bpf, table)


def test_a_context_switch_and_nothing_attached(guest, bpf, table):
    def measure():
        return cost(guest, WORK), cost(guest, SWITCHES)

    guest.run("rmmod lbrcap")
    tracers.settle(guest)
    bare_call, bare_trip = measure()
    guest.load_modules()
    states = {"lbrcap loaded": measure()}
    with tracers.lbrcap(guest, "--output /dev/null"):
        states["lbrcap attached"] = measure()
    for label, options in (("a COMMAND's entry", ""), ("a COMMAND's return", "--return --args")):
        with tracers.lbrcap(guest, f"--output /dev/null {options} -- sleep 1000"):
            states[f"others, beside {label}"] = measure()
    tracers.settle(guest)
    states["lbrcap detached again"] = measure()
    with tracers.bpf(guest):
        states["BPF attached"] = measure()

    table("Added to a context switch", ("", "instructions", "rdmsr", "wrmsr", "cycles"),
          *((state, *(count // 2 for count in (*added[:3], added.cycles)))
            for state, (_, trip) in states.items() for added in [trip - bare_trip]))
    for state, (_, trip) in states.items():
        if state.startswith("others"):
            assert (trip - bare_trip).accesses == 0, state
            assert (trip - bare_trip).instructions <= 2 * 300, state
    for state in ("lbrcap loaded", "lbrcap detached again"):
        call, trip = states[state]
        assert (call, trip.accesses) == (bare_call, bare_trip.accesses), state
        assert trip.instructions == pytest.approx(bare_trip.instructions, rel=0.005), state


def test_the_sender_and_the_reader(guest, bpf, table):
    def each_hit(reader, hits=5000):
        senders = guest.run(r"grep -l '^lbrcap' /proc/[0-9]*/comm | cut -d/ -f3").stdout.split()
        senders = [task for task in senders if task != str(reader.pid)]
        # The first run pays for what is done once, such as loading names.
        _, counts = (meter(guest, f"calls {hits} {PACE} {reader.pid} {' '.join(senders)}")
                     for _ in range(2))
        return [sum(counts[task] for task in tasks) // hits
                for tasks in (senders, [str(reader.pid)])]

    rows = []
    for label, options in (("--write", "--write /dev/null"), ("--summary", "--summary"),
                           ("--json", "--json --output /dev/null"), ("text", "--output /dev/null")):
        with tracers.lbrcap(guest, f"{options} --buffer 4M") as reader:
            rows.append((label, *each_hit(reader)))
        assert totals(reader)["lost"] == 0
    with tracers.bpf(guest) as reader:
        rows.append(("BPF, raw records", "", each_hit(reader)[1]))
    table(f"Instructions outside the probed task, for each hit, at {PACE:,} hits a second",
          ("", "sender", "reader"), *rows)
