# SPDX-License-Identifier: GPL-2.0
"""Lost hits and detached probes appear at their place among the hits."""

import itertools
import signal

from expect import eventually


def outline(trace, name):
    """The stream, with each run of like records named once."""
    return [key for key, _ in itertools.groupby(map(name, trace.records))]


def replayed(guest, options):
    return guest.run(f"lbrcap-read --read recording {options}")


def test_a_loss_comes_between_the_hits_around_it(guest):
    """The second CPU's hit waits in its ring, behind a loss that no later hit has closed."""
    with guest.trace("--func fixture_target --rate 0 --buffer 16K --depth 1 --args "
                     "--write recording") as trace:
        trace.reader.signal(signal.SIGSTOP)
        guest.run("for i in $(seq 12); do fixture target 1 --cpu 0 --repeat 500; sleep 0.1; done; "
                  "fixture target 2 --cpu 1")
        trace.reader.signal(signal.SIGCONT)
        trace.reader.wait_for('"args":["0x2"')
        guest.run("fixture target 3 --cpu 0")
    stream = outline(trace, lambda record: (record.get("args", ["lost"])[0], record["cpu"]))
    assert stream[-4:] == [("0x1", 0), ("lost", 0), ("0x2", 1), ("0x3", 0)]
    assert trace.totals["hits"] == 6002

    assert replayed(guest, "--json").data == trace.reader.data
    last = [record for record in trace.records if record["type"] == "lost"][-1]
    text = replayed(guest, "").stdout
    assert text.rindex("args  0x1 ") < text.rindex(f"lost {last['count']} hits  cpu 0") < (
        text.index("args  0x2 "))
    assert f"lost {trace.totals['lost']} hits" in replayed(guest, "--summary").stdout
    assert replayed(guest, "--format brstack").stdout.count("\n") == len(trace.hits)
    assert replayed(guest, "--format dot").stdout.startswith("digraph")


def test_a_loss_is_told_without_waiting_for_another_hit(guest):
    """The first rounds fill the socket and then the ring, so that the last hit is a lost one."""
    with guest.trace("--func fixture_target --rate 0 --buffer 16K") as trace:
        trace.reader.signal(signal.SIGSTOP)
        guest.run("for i in $(seq 6); do fixture walk --cpu 0 --repeat 200; sleep 0.1; done")
        trace.reader.signal(signal.SIGCONT)
        eventually(lambda: trace.reader.stdout.rstrip().rpartition("\n")[2].startswith(
            '{"type":"lost"'))
    assert trace.records[-1]["type"] == "lost"


def test_a_detach_comes_between_the_hits_around_it(guest):
    """The socket is full meanwhile, so the hits on both sides of it wait in the rings."""
    in_sync = "wakeup_flusher_threads"
    with guest.trace(f"--func fixture_target --func {in_sync} --no-lbr --rate 0 --buffer 64K "
                     "--write recording") as trace:
        trace.reader.signal(signal.SIGSTOP)
        guest.run("for i in $(seq 12); do fixture target; sleep 0.1; done; rmmod fixture; sync")
        trace.reader.signal(signal.SIGCONT)
    assert outline(trace, lambda record: (record["type"], record["probe"])) == [
        ("hit", "fixture_target"), ("detached", "fixture_target"), ("hit", in_sync)]
    assert trace.records[-2]["reason"] == "unloaded"
    assert {site["probe"]: site.get("detached") for site in trace.totals["sites"]} == {
        "fixture_target": "unloaded", in_sync: None}

    assert replayed(guest, "--json").data == trace.reader.data
    for options in ("", "--summary"):
        assert "detached fixture_target" in replayed(guest, options).stdout
    for options in ("--format brstack", "--format dot"):
        done = replayed(guest, options)
        assert "detached" not in done.stdout and "1 site was detached" in done.stderr
