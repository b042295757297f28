# SPDX-License-Identifier: GPL-2.0
"""How a trace begins and ends: the COMMAND, limits, signals and pipes."""

import json
import re
import signal

import pytest

TOTALS = re.compile(r"(\d+) hits?: (\d+) delivered, (\d+) filtered, (\d+) throttled, (\d+) lost")
TRACE = "lbrcap-read --func fixture_target"


def said_totals(process):
    hits, *fates = map(int, TOTALS.search(process.stderr).groups())
    assert hits == sum(fates)
    return hits, fates[0]


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -9 $$", 137)])
def test_the_commands_status_is_in_the_totals(guest, script, status):
    trace = guest.capture(f"--func fixture_target -- sh -c '{script}'")
    assert trace.totals["command_status"] == status


def test_a_command_that_cant_be_run_fails(guest):
    done = guest.run(f"{TRACE} -- /no/such/program", check=False)
    assert done.status == 1
    assert "can't run '/no/such/program': No such file" in done.stderr


def test_only_the_command_and_its_descendants_count(guest):
    guest.start("while :; do fixture target; sleep 0.05; done")
    guest.run("mkfifo done")
    orphan = "(setsid sh -c \"sleep 0.3; fixture target --count 3; echo >done\" &)"
    trace = guest.capture(f"--func fixture_target -- sh -c '{orphan}; fixture target; cat done'")
    assert len(trace.hits) == 4
    assert trace.totals["filtered"] > 0


@pytest.mark.slow
def test_the_commands_stdout_stays_out_of_the_data(guest):
    assert "hello" in guest.capture("--func fixture_target -- echo hello").reader.stderr
    assert guest.run(f"{TRACE} -- echo hello").stdout == "hello\n"
    assert guest.run(f"{TRACE} --json --output hits -- echo hello").stdout == "hello\n"
    assert json.loads(guest.get("/tmp/hits").splitlines()[-1])["command_status"] == 0


@pytest.mark.slow
def test_the_command_inherits_nothing_of_the_readers(guest):
    show = "sh -c 'ls /proc/self/fd; grep -E \"Sig(Blk|Ign)\" /proc/self/status'"
    assert guest.run(f"{TRACE} --output hits -- {show}").stdout == guest.run(show).stdout


def test_the_count_ends_the_trace_and_the_command(guest):
    trace = guest.capture("--func fixture_target --count 3 -- "
                          "sh -c 'fixture target --count 10; exec sleep 600'")
    assert len(trace.hits) == 3
    assert trace.totals["command_status"] == 128 + signal.SIGTERM


def test_the_duration_ends_a_quiet_trace_with_a_hint(guest):
    trace = guest.capture("--func fixture_target --duration 0.2")
    assert trace.totals["hits"] == 0
    assert "partly inlined" in trace.reader.stderr


@pytest.mark.slow
def test_the_duration_detaches_while_the_output_is_blocked(guest):
    reader = guest.start(f"{TRACE} --duration 3 | {{ until [ -e go ]; do sleep 0.1; done; cat; }}")
    reader.wait_for("lbrcap-read: tracing")
    guest.run("fixture target --repeat 100; sleep 4; fixture target --repeat 7; touch go")
    assert said_totals(reader.wait()) == (100, 100)
    assert len(reader.data) > 1 << 16, "the pipe never filled"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_with_every_hit_and_the_totals(guest, number):
    reader = guest.start(f"exec {TRACE}")
    reader.wait_for("lbrcap-read: tracing")
    guest.run("fixture target --count 5")
    reader.signal(number)
    assert said_totals(reader.wait()) == (5, 5)
    assert reader.stdout.count("=>") == 5
    assert reader.stderr.count("lbrcap-read: tracing") == 1


@pytest.mark.slow
def test_ctrl_c_reaches_the_command(guest):
    reader = guest.start(f"exec {TRACE} --json -- sh -c 'echo ready; exec sleep 600'")
    reader.wait_for("ready")
    reader.signal(signal.SIGINT, group=True)
    assert json.loads(reader.wait().stdout.splitlines()[-1])["command_status"] == 130


@pytest.mark.parametrize("workload", ["true", "fixture target --repeat 2000"])
def test_a_closed_pipe_ends_it_with_the_totals(guest, workload):
    reader = guest.start(f"({TRACE} --json; echo status $? >&2) | head -n 1")
    reader.wait_for("lbrcap-read: tracing")
    guest.run(workload)
    said_totals(reader.wait())
    assert "status 0" in reader.stderr


@pytest.mark.slow
def test_a_full_output_is_a_failure(guest):
    done = guest.run(f"{TRACE} --output /dev/full -- fixture target", check=False)
    assert done.status == 1
    assert "can't write to /dev/full: No space left" in done.stderr


@pytest.mark.slow
def test_throttled_hits_come_with_the_remedy(guest):
    trace = guest.capture("--func fixture_target --rate 5 -- fixture target --repeat 500")
    assert f"{trace.totals['throttled']} throttled: raise --rate" in trace.reader.stderr


@pytest.mark.slow
def test_losing_the_last_site_is_a_failure(guest):
    reader = guest.start(f"exec {TRACE}")
    reader.wait_for("lbrcap-read: tracing")
    guest.run("rmmod fixture")
    assert reader.wait(check=False).status == 1
    assert "detached fixture_target" in reader.stderr
    said_totals(reader)


def test_an_installed_module_is_loaded(guest):
    guest.put("/tmp/bin/modprobe", '#!/bin/sh\nexec insmod "/modules/$1.ko"\n')
    done = guest.run(f"rmmod lbrcap && PATH=/tmp/bin:$PATH {TRACE} -- fixture target")
    assert said_totals(done) == (1, 1)


def test_any_with_another_type_is_any(guest):
    trace = guest.capture("--func fixture_target --branch any,cond -- true")
    assert trace.header["branch"] == "any"
    assert "only conditional" not in trace.reader.stderr
